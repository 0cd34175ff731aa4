// Allocates from three methods, and prints how many bytes the collector counted for each.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

class Small
{
    public long Value = 1;
}

static class Allocations
{
    public static object Sink;

    // The two alternate, which would mislead a sampler that took every Nth byte.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Pairs()
    {
        for (int i = 0; i < 3000000; i++) {
            Sink = new Small();
            Sink = new List<int>();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Strings()
    {
        for (int i = 0; i < 300000; i++)
            Sink = new string('x', 100);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Buffers()
    {
        for (int i = 0; i < 100; i++)
            Sink = new byte[1000000];
    }

    static void Measure(Action action)
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        action();
        long bytes = GC.GetAllocatedBytesForCurrentThread() - before;
        Common.Print("Allocations." + action.Method.Name + "()", bytes);
    }

    static void Main()
    {
        Measure(Pairs);
        Measure(Strings);
        Measure(Buffers);
    }
}
