// Does at once everything that has made profilers hang or crash Mono, for some seconds.
// With a second argument it does only the activity of that name.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading;

static class Stress
{
    static object[] live = new object[50000];
    static int serial;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Throw(int depth) => depth == 0 ? throw new FormatException() : Throw(depth - 1) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Length(int[] array) => array.Length;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Divide(int divisor) => 100 / divisor;

    static void Expect<T>(Func<int> action) where T : Exception
    {
        try {
            action();
        } catch (T) {
            return;
        }
        Environment.Exit(9);
    }

    static void Exceptions() => Expect<FormatException>(() => Throw(10));

    static void Faults()
    {
        Expect<NullReferenceException>(() => Length(null));
        Expect<DivideByZeroException>(() => Divide(0));
    }

    static void Aborts()
    {
        var running = new ManualResetEventSlim();
        var victim = new Thread(() => {
            for (running.Set();;)
                GC.KeepAlive(new object());
        });
        victim.Start();
        running.Wait();
        victim.Abort();
        victim.Join();
    }

    static void Domains()
    {
        AppDomain domain = AppDomain.CreateDomain("guest");
        domain.DoCallBack(Exceptions);
        AppDomain.Unload(domain);
    }

    static void Garbage()
    {
        for (int i = 0; i < live.Length; i++)
            live[i] = new byte[i % 300];
    }

    static void DynamicMethods()
    {
        int value = ++serial;
        var method = new DynamicMethod("Made" + value, typeof(int), null);
        ILGenerator code = method.GetILGenerator();
        code.Emit(OpCodes.Ldc_I4, value);
        code.Emit(OpCodes.Ret);
        if (((Func<int>)method.CreateDelegate(typeof(Func<int>)))() != value)
            Environment.Exit(9);
    }

    static void Main(string[] arguments)
    {
        double seconds = double.Parse(arguments[0], CultureInfo.InvariantCulture);
        var watch = Stopwatch.StartNew();
        Action[] activities = { Exceptions, Faults, Aborts, Domains, Garbage, DynamicMethods };
        List<Thread> threads = activities
            .Where(activity => arguments.Length < 2 || activity.Method.Name == arguments[1])
            .Select(activity => new Thread(() => {
                do
                    activity();
                while (watch.Elapsed.TotalSeconds < seconds);
            }))
            .ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
        Console.WriteLine("survived");
    }
}
