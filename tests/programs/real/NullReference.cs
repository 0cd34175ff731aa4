// Catches a null reference, which the runtime learns of by SIGSEGV, and only then does its work.
using System;
using System.Threading;

class NullReference
{
    static int[] missing = null;

    static long Work()
    {
        long sum = 0;
        try {
            sum = missing.Length;
        } catch (NullReferenceException) {
            sum = 1;
        }
        for (int i = 0; i < 4000000; i++)
            sum = (sum * 31 + new long[i % 8].Length) % 1000003;
        return sum;
    }

    static void Main()
    {
        long other = 0;
        var thread = new Thread(() => other = Work());
        thread.Start();
        long own = Work();
        GC.Collect();
        thread.Join();
        Console.WriteLine(own + " " + other);
    }
}
