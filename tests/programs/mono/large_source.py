"""Prints a C# library with the given number of classes, for mcs to compile."""

import sys

CLASS = """
public class Store{n}<T> where T : IComparable<T>
{{
    readonly Dictionary<string, List<T>> shelves = new Dictionary<string, List<T>>();

    public IEnumerable<T> Above(T least)
    {{
        foreach (var shelf in shelves.Values)
            foreach (T item in shelf.Where(each => each.CompareTo(least) > 0).OrderBy(x => x))
                yield return item;
    }}

    public string Describe(int kind)
    {{
        try {{
            switch (kind % {n}) {{
            case 0: return $"{{shelves.Count}} shelves";
            case 1: return string.Join(",", from name in shelves.Keys select name.ToUpper());
            default: return new Store{previous}<int>().Above(kind).Sum().ToString();
            }}
        }} catch (OverflowException error) when (kind > {n}) {{
            return error.Message;
        }}
    }}
}}"""

print("using System; using System.Collections.Generic; using System.Linq;")
for n in range(1, int(sys.argv[1]) + 1):
    print(CLASS.format(n=n, previous=max(n - 1, 1)))
