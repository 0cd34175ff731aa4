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
        return mallinfo2().InUse;
    }

    static void Main()
    {
        long before = HeapAfter(2);
        Common.Print("bytes", (HeapAfter(Rounds) - before) / (double)(Rounds * MethodsPerRound));
    }
}
