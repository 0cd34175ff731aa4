/* Hosts Mono and runs an assembly. A second argument is a profiler to load. */
#include <mono/jit/jit.h>
#include <mono/metadata/assembly.h>
#include <mono/metadata/mono-config.h>
#include <mono/metadata/profiler.h>

int main(int argc, char **argv)
{
    if (argc > 2)
        mono_profiler_load(argv[2]);
    mono_config_parse(NULL);
    MonoDomain *domain = mono_jit_init(argv[1]);
    return mono_jit_exec(domain, mono_domain_assembly_open(domain, argv[1]), 1, argv + 1);
}
