// Collects a large live heap, and prints how long it waited for the collections of each kind.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;

static class Pauses
{
    static object[] live;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Collect(int generation)
    {
        var watch = Stopwatch.StartNew();
        GC.Collect(generation);
        return watch.Elapsed.TotalSeconds;
    }

    static void Main()
    {
        for (int i = 0; i < 2000000; i++)
            live = new object[] { live };
        double seconds = 0;
        for (int i = 0; i < 5; i++)
            seconds += Collect(0) + Collect(GC.MaxGeneration);
        Common.Print("Pauses.Collect(int)", seconds);
    }
}
