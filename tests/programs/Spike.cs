// Spends nearly all its time in one method.
using System;
using System.Runtime.CompilerServices;

static class Spike
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Rehash(long hash)
    {
        for (int i = 0; i < 1000000; i++)
            hash = hash * 31 ^ i;
        return hash;
    }

    static void Main()
    {
        long hash = 1;
        for (int i = 0; i < 1500; i++)
            hash = Rehash(hash);
        Console.WriteLine(hash);
    }
}
