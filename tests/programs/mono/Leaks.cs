// Leaks subscribers through an event that nobody leaves, among garbage. Prints the bytes that leaked
// by the collector's own count, and how many objects were finalized.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

class Subscriber
{
    readonly long[] history = new long[500];

    public void OnTick() { history[0]++; }
}

class Garbage
{
    public readonly char[] Text = new char[2000];
}

class Finalized
{
    public static int Count;
    readonly int[] padding = new int[1000];

    ~Finalized() { Count += padding.Length / 1000; }
}

static class Leaks
{
    static readonly List<Action> Tick = new List<Action>();
    static event Action Ticked { add { Tick.Add(value); } remove { Tick.Remove(value); } }
    static object sink;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Subscribe() { Ticked += new Subscriber().OnTick; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Discard() { sink = new Garbage(); }

    // These live through several collections before they die.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Cache()
    {
        var cache = new List<byte[]>();
        for (int i = 0; i < 30000; i++)
            cache.Add(new byte[4000]);
        GC.Collect();
        cache.Clear();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Abandon()
    {
        for (int i = 0; i < 5000; i++)
            new Finalized();
    }

    static void OnOwnThread(Action action)
    {
        var thread = new System.Threading.Thread(() => action());
        thread.Start();
        thread.Join();
    }

    static void Main(string[] arguments)
    {
        long leaked = 0;
        for (int i = 0; i < 30000; i++) {
            leaked -= GC.GetAllocatedBytesForCurrentThread();
            Subscribe();
            leaked += GC.GetAllocatedBytesForCurrentThread();
            Discard();
        }
        OnOwnThread(Cache);
        OnOwnThread(Abandon);
        var domain = AppDomain.CreateDomain("guest");
        domain.DoCallBack(() => { for (int i = 0; i < 3000; i++) Subscribe(); });
        AppDomain.Unload(domain);
        GC.Collect();
        GC.WaitForPendingFinalizers();
        GC.Collect();
        Console.WriteLine("live {0}", leaked);
        Console.WriteLine("finalized {0}", Finalized.Count);
        if (arguments.Length > 0)
            System.Diagnostics.Process.GetCurrentProcess().Kill();
    }
}
