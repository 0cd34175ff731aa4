import java.util.TreeMap;
import java.util.stream.IntStream;

/** Makes garbage in threads, and provokes the faults that the JVM takes as signals. */
public class Workers {
    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    static long work(int seed) {
        TreeMap<String, String> map = new TreeMap<>();
        long sum = 0;
        for (int i = 0; i < 300_000; i++) {
            try {
                sum += map.put("key" + i * seed % 9973, "value" + i).length();
            } catch (NullPointerException absent) {
                sum++;
            }
        }
        try {
            return overflow(0);
        } catch (StackOverflowError expected) {
            return sum;
        }
    }

    public static void main(String[] arguments) throws Exception {
        IntStream.range(1, 9).parallel().mapToLong(Workers::work).forEachOrdered(System.out::println);
        System.out.println(new ProcessBuilder("true").start().waitFor());
    }
}
