// Endings WAY SECONDS: works, says how long that took, and ends in the way that is named.
using System;
using System.Globalization;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Endings
{
    static double seconds;

    [DllImport("libc")]
    static extern int raise(int signal);

    [DllImport("libc")]
    static extern long strlen(IntPtr text);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Work() => Common.Burn(seconds);

    static int Main(string[] arguments)
    {
        seconds = double.Parse(arguments[1], CultureInfo.InvariantCulture);
        Common.Print("Endings.Work()", Work());
        switch (arguments[0]) {
        case "exit":
            Environment.Exit(4);
            break;
        case "throw":
            throw new InvalidOperationException("unhandled");
        case "crash":
            return (int)strlen((IntPtr)8);
        case "kill":
            return raise(9);
        }
        return 3;
    }
}
