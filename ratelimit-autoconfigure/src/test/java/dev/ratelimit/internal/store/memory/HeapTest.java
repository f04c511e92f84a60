package dev.ratelimit.internal.store.memory;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.algorithm.BuiltInAlgorithm;
import dev.ratelimit.store.Client;
import java.io.IOException;
import java.io.StringReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Properties;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The store in a JVM with a heap of 256 MB. {@code -Dheap.keys=10000000} sends a larger flood. */
class HeapTest {

  private static final int FLOOD_KEYS = Integer.getInteger("heap.keys", 1_000_000);
  private static final Properties FIGURES = new Properties();

  @BeforeAll
  static void measure() throws IOException, InterruptedException {
    Process jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:+UseSerialGC",
                "-XX:MarkSweepDeadRatio=0",
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                System.getProperty("java.class.path"),
                Measurement.class.getName(),
                Integer.toString(FLOOD_KEYS))
            .redirectErrorStream(true)
            .start();
    String output = new String(jvm.getInputStream().readAllBytes(), UTF_8);
    System.out.print(output);
    assertThat(jvm.waitFor()).as(output).isZero();
    FIGURES.load(new StringReader(output));
  }

  private static long figure(String name) {
    return Long.parseLong(FIGURES.getProperty(name));
  }

  @Test
  void aFloodOfDistinctKeysStaysWithinATenthOfTheHeap() {
    assertThat(figure("keys")).isEqualTo(figure("cap")).isLessThan(FLOOD_KEYS);
    assertThat(figure("bytes")).isLessThan(256 * 1024 * 1024 / 10);
    assertThat(figure("admittedOfExhausted")).isZero();
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "CONCURRENCY")
  void aKeyWithOneRequestTakesAtMost150Bytes(BuiltInAlgorithm algorithm) {
    assertThat(figure(algorithm.name())).isBetween(80L, 150L);
  }

  static final class Measurement {

    private static final int KEYS = 100_000;
    private static final long NOW = 1_800_000_000_000L;

    public static void main(String[] args) {
      flood(Integer.parseInt(args[0]));
      for (BuiltInAlgorithm algorithm : BuiltInAlgorithm.values()) {
        printBytesPerKey(algorithm);
      }
    }

    private static void flood(int keys) {
      try (var store = new MemoryStore(() -> NOW, MemoryStore.defaultMaxKeys())) {
        Client exhausted =
            Client.of(store, BuiltInAlgorithm.SLIDING_WINDOW, Client.quota(5, 60_000));
        exhausted.takeAll();
        long before = usedHeap();
        int admitted = 0;
        for (int key = 0; key < keys; key++) {
          store.acquireAtOnce(exhausted.withKey(address(key)).charge(1));
          admitted += key % 1000 == 0 ? exhausted.takeAll() : 0;
        }
        System.out.println("bytes=" + (usedHeap() - before));
        System.out.println("keys=" + store.size());
        System.out.println("cap=" + MemoryStore.defaultMaxKeys());
        System.out.println("admittedOfExhausted=" + admitted);
      }
    }

    private static void printBytesPerKey(BuiltInAlgorithm algorithm) {
      try (var store = new MemoryStore(() -> NOW, KEYS)) {
        Client client = Client.of(store, algorithm, Client.quota(100, 60_000));
        for (int key = 0; key < KEYS; key++) {
          store.acquireAtOnce(client.withKey(address(key)).charge(1));
        }
        long full = usedHeap();
        long keys = store.size();
        store.clear();
        // The map keeps its table, of 2^18 references for this many keys.
        System.out.println(algorithm + "=" + (full - usedHeap() + (4 << 18)) / keys);
      }
    }

    private static String address(int number) {
      return "10." + (number >> 16) + "." + (number >> 8 & 255) + "." + (number & 255);
    }

    private static long usedHeap() {
      ManagementFactory.getMemoryMXBean().gc();
      return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
  }
}
