package dev.ratelimit.algorithm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.ratelimit.internal.store.UsageBytes;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Databases hold these bytes, so add literals here but never change one. */
class SavedStateTest {

  private static final long START = 1_800_000_000_000L;
  private static final Quota QUOTA = new Quota(10, 60_000, 10, 60_000);

  /** At 10 a minute, 3 taken at the start and 2 a second later. */
  private static Usage used(Algorithm algorithm) {
    Usage usage = algorithm.newUsage();
    usage.take(QUOTA, START, 3);
    usage.take(QUOTA, START + 1000, 2);
    return usage;
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          SLIDING_WINDOW,         02 80a0f1c2b134 03 e807 02, 60000
          SLIDING_WINDOW_LOG,     02 80a0f1c2b134 03 e807 02, 60000
          SLIDING_WINDOW_COUNTER, e0f4f4c2b134 05 00,         107001
          FIXED_WINDOW,           e0f4f4c2b134 05,            59000
          TOKEN_BUCKET,           e8a7f1c2b134 0a 05 904e,    29000
          LEAKY_BUCKET,           e8a7f1c2b134 0a 05 904e,    29000
          """)
  void isWrittenAndRead(BuiltInAlgorithm algorithm, String hex, long reset) throws IOException {
    byte[] bytes = HexFormat.of().parseHex(hex.replace(" ", ""));
    assertThat(UsageBytes.save(used(algorithm))).inHexadecimal().isEqualTo(bytes);

    Usage read = UsageBytes.load(algorithm, bytes);
    assertThat(read.available(QUOTA, START + 1000)).isEqualTo(5);
    assertThat(read.millisUntil(QUOTA, START + 1000, 10)).isEqualTo(reset);
  }

  @ParameterizedTest
  @EnumSource
  void tooFewOrTooManyBytesAreDamage(BuiltInAlgorithm algorithm) {
    byte[] bytes = UsageBytes.save(used(algorithm));
    for (int length : new int[] {0, bytes.length - 1, bytes.length + 1}) {
      assertThatIOException()
          .isThrownBy(() -> UsageBytes.load(algorithm, Arrays.copyOf(bytes, length)));
    }
  }
}
