/* libprof's static probes. doc/safety.md describes them. */
provider libprof {
    probe start(int pid, unsigned frequency);
    probe stop(int pid, unsigned long samples);
    probe connect(int pid, const char *path);
    probe flush(unsigned ring, unsigned long bytes);
    probe drop(int tid, int reason);
};
