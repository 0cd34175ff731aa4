#include "decoder/naming/runtime_advice.h"

#include <fnmatch.h>

static const struct {
    const char *files; /* a pattern for the name of its program or library */
    const char *advice;
} runtimes[] = {
    {"@(mono?(-sgen|-boehm)|libmono?(sgen|boehm|bdwgc)-2.0.so*)",
     "Run mono with --profile=stat, or set MONO_ENV_OPTIONS=--profile=stat."},
    {"@(dotnet|libcoreclr.so|libclrjit.so)",
     "Run .NET with DOTNET_PerfMapEnabled=3, and for its precompiled libraries also "
     "DOTNET_ReadyToRun=0."},
    {"@(node|nodejs|libnode.so*)",
     "Run node with --perf-basic-prof --interpreted-frames-native-stack --no-short-builtin-calls."},
    {"deno", "Run deno with --v8-flags=--perf-basic-prof,--interpreted-frames-native-stack."},
    {"@(java|libjvm.so)", "Run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
                          "-XX:+PreserveFramePointer, or call 'jcmd PID Compiler.perfmap'."},
    {"@(ruby*([0-9.])|libruby*)", "Run ruby with --yjit-perf."},
    {"beam.smp", "Run erl with +JPperf map."},
    {"wasmtime", "Run wasmtime with --profile=perfmap."},
};

static const char *advice_for(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        if (!fnmatch(runtimes[i].files, name, FNM_EXTMATCH))
            return runtimes[i].advice;
    }
    return NULL;
}

const char *runtime_advice(const struct streams *streams, const struct stream *stream)
{
    const char *advice = advice_for(stream->process.name);
    for (size_t i = 0; !advice && i < stream->binaries.count; i++)
        advice = advice_for(basename(streams->binaries.items[stream->binaries.items[i]].path));
    return advice;
}
