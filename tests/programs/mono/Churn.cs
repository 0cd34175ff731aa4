// Makes and drops dynamic methods, and prints how much malloc's heap grew for each.
using System;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Threading;

static class Churn
{
    const int Rounds = 20, MethodsPerRound = 500;

    struct MallocInfo
    {
        public long Arena, FreeChunks, FastChunks, MappedChunks, Mapped, Unused, Fast, InUse, Free, Top;
    }

    [DllImport("libc")]
    static extern MallocInfo mallinfo2();

    static void MakeMethods()
    {
        for (int i = 0; i < MethodsPerRound; i++) {
            var method = new DynamicMethod(new string('m', 500), null, null);
            method.GetILGenerator().Emit(OpCodes.Ret);
            ((Action)method.CreateDelegate(typeof(Action)))();
        }
    }

    // Mono frees dead methods on its finalizer thread, some time after the finalizers have run.
    static long SettledHeap()
    {
        long least = long.MaxValue;
        for (int calm = 0; calm < 10; calm++) {
            GC.Collect();
            GC.WaitForPendingFinalizers();
            Thread.Sleep(20);
            long now = mallinfo2().InUse;
            if (now < least) {
                least = now;
                calm = 0;
            }
        }
        return least;
    }

    static long HeapAfter(int rounds)
    {
        for (int round = 0; round < rounds; round++) {
            // Mono frees no dynamic method while the thread that made it lives.
            var maker = new Thread(MakeMethods);
            maker.Start();
            maker.Join();
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        return SettledHeap();
    }

    static void Main()
    {
        long before = HeapAfter(2);
        Common.Print("bytes", (HeapAfter(Rounds) - before) / (double)(Rounds * MethodsPerRound));
    }
}
