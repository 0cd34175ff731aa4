/* profd's static probes. doc/service.md describes them. */
provider profd {
    probe start(const char *socket, const char *path);
    probe stop(unsigned long samples);
    probe connect(unsigned pid, unsigned uid);
    probe salvage(unsigned pid, unsigned ring, unsigned long samples);
    probe flush(unsigned long stream, unsigned long samples);
    probe drop(unsigned long stream, unsigned long samples, int error);
};
