// Spends its time in methods that the compiler generates, and in the runtime on behalf of others.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Shop
{
    static class Program
    {
        static object kept;

        static async Task<double> Fetch()
        {
            await Task.Yield();
            return Common.Burn(0.15);
        }

        static IEnumerable<double> Items()
        {
            yield return Common.Burn(0.1);
        }

        // Nearly all of its time is in Mono's own code.
        [MethodImpl(MethodImplOptions.NoInlining)]
        static double Reflect()
        {
            double start = Common.ThreadSeconds();
            while (Common.ThreadSeconds() - start < 0.6)
                for (int i = 0; i < 100; i++)
                    kept = Type.GetType("System.Collections.Generic.List`1[System.Int32]");
            return Common.ThreadSeconds() - start;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Litter()
        {
            for (int i = 0; i < 20000; i++)
                kept = new byte[4000]; // allocating
        }

        static void Main(string[] arguments)
        {
            if (arguments.Length > 0)
            {
                Common.Print("Shop.Program.Reflect()", Reflect());
                return;
            }
            double seconds = 0.05;
            Func<double> lambda = () => Common.Burn(seconds);
            Common.Print("Shop.Program.Fetch [async]", Fetch().Result);
            Common.Print("Shop.Program.Items [iterator]", new List<double>(Items())[0]);
            Common.Print("Shop.Program.Main.{lambda#1}()", lambda());
            Litter();
        }
    }
}
