// Works, sleeps and blocks, and prints how long each took by the wall clock.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;

static class Waits
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Work() => Common.Burn(0.2);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Sleep() => Thread.Sleep(1000);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Block() => new ManualResetEvent(false).WaitOne(1000);

    static void Measure(Action action)
    {
        var watch = Stopwatch.StartNew();
        action();
        Common.Print("Waits." + action.Method.Name + "()", watch.Elapsed.TotalSeconds);
    }

    static void Main()
    {
        Measure(Work);
        var other = new Thread(() => Measure(Block));
        other.Start();
        Measure(Sleep);
        other.Join();
    }
}
