// What the C# test programs share.
using System;
using System.Globalization;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Common
{
    const int ThreadCpuClock = 3;

    struct Timespec
    {
        public long Seconds, Nanoseconds;
    }

    [DllImport("libc")]
    static extern int clock_gettime(int clock, out Timespec time);

    public static double ThreadSeconds()
    {
        Timespec now;
        clock_gettime(ThreadCpuClock, out now);
        return now.Seconds + now.Nanoseconds / 1e9;
    }

    // Spends CPU time by the thread's own clock, and gives what it spent.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static double Burn(double seconds)
    {
        double start = ThreadSeconds();
        for (int noise = 1; ThreadSeconds() - start < seconds || noise == 0;)
            for (int i = 0; i < 100000; i++)
                noise = noise * 3 | 1;
        return ThreadSeconds() - start;
    }

    public static void Print(string name, double value)
    {
        Console.WriteLine(name + " " + value.ToString("R", CultureInfo.InvariantCulture));
    }
}
