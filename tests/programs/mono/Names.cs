// Spends time in each kind of code that Mono runs.
using System;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Shop
{
    class Basket<T>
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public void Weigh<U>(ref T item, U[] scales) => Common.Burn(0.03);
    }

    static unsafe class Names
    {
        struct Pages
        {
            public fixed byte Bytes[9000];
        }

        struct ManyPages
        {
            public fixed byte Bytes[90000];
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static double LargeFrame(int index)
        {
            Pages pages;
            return Common.Burn(0.03) + pages.Bytes[index];
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static double HugeFrame(int index)
        {
            ManyPages pages;
            return Common.Burn(0.03) + pages.Bytes[index];
        }

        static void Finally()
        {
            try {
                throw new InvalidOperationException();
            } finally {
                Common.Burn(0.03);
            }
        }

        static void OnTwoLines()
        {
            for (int i = 0; i < 3; i++)
                Common.Burn(0.02); // the longer line
            Common.Burn(0.02);
        }

        static void Dynamic(string name)
        {
            var method = new DynamicMethod(name, typeof(double), null, typeof(Names).Module, true);
            ILGenerator code = method.GetILGenerator();
            code.Emit(OpCodes.Ldc_R8, 0.03);
            code.Emit(OpCodes.Call, typeof(Common).GetMethod("Burn"));
            code.Emit(OpCodes.Ret);
            var call = (Func<double>)method.CreateDelegate(typeof(Func<double>));
            Common.Print(name + "() [dynamic-method]", call());
        }

        static void OnThread(string name, ThreadStart work)
        {
            var thread = new Thread(work) { Name = name };
            thread.Start();
            thread.Join();
        }

        static void Main()
        {
            string text = "";
            long number = 0;
            new Basket<string>().Weigh(ref text, new Version[0]);
            new Basket<long>().Weigh(ref number, new float[0]);
            LargeFrame(0);
            HugeFrame(0);
            OnTwoLines();
            try {
                Finally();
            } catch (InvalidOperationException) {
            }
            for (double start = Common.ThreadSeconds(); Common.ThreadSeconds() - start < 0.05;)
                for (int i = 0; i < 1000; i++)
                    Guid.Parse("8d9a1c52-3b7e-4f60-9a11-0c2d4e6f8a0b");
            OnThread("a name longer than the kernel keeps", () => Common.Burn(0.03));

            // Each dies before the next is made, which can then have its address.
            for (int i = 0; i < 6; i++) {
                OnThread("maker", () => Dynamic("Made" + i));
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }
    }
}
