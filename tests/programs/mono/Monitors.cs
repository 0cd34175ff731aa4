// Waits for monitors, and prints each waiter's and holder's seconds by its own clock.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;

class Ledger {}
class Catalog {}
class Quiet {}

static class Monitors
{
    static readonly Ledger ledger = new Ledger();
    static readonly Catalog catalog = new Catalog();
    static readonly Quiet quiet = new Quiet();
    static readonly AutoResetEvent held = new AutoResetEvent(false);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Audit() { lock (ledger) { held.Set(); Thread.Sleep(400); } }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Rebuild() { lock (catalog) { held.Set(); Thread.Sleep(200); } }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Deposit() { lock (ledger) {} }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LookUp() { lock (catalog) {} }

    static void Meet(string name, Action holder, Action waiter)
    {
        waiter();
        var thread = new Thread(() => holder());
        thread.Start();
        held.WaitOne();
        var clock = Stopwatch.StartNew();
        waiter();
        double seconds = clock.Elapsed.TotalSeconds;
        Console.WriteLine("{0} Monitors.{1}() Monitors.{2}() {3}", name, holder.Method.Name, waiter.Method.Name, seconds);
        thread.Join();
    }

    static void Main()
    {
        Meet("Ledger", Audit, Deposit);
        Meet("Catalog", Rebuild, LookUp);
        lock (quiet)
            Monitor.Wait(quiet, 200);
    }
}
