package dev.ratelimit.algorithm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.ratelimit.internal.store.UsageBytes;
import java.io.IOException;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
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
          SLIDING_WINDOW,         02 80a0f1c2b134 03 e807 02 00, 60000
          SLIDING_WINDOW_LOG,     02 80a0f1c2b134 03 e807 02 00, 60000
          SLIDING_WINDOW_COUNTER, e0f4f4c2b134 05 00 00,         107001
          FIXED_WINDOW,           e0f4f4c2b134 05 00,            59000
          TOKEN_BUCKET,           e8a7f1c2b134 0a 05 904e,    29000
          LEAKY_BUCKET,           e8a7f1c2b134 0a 05 904e,    29000
          """)
  void isWrittenAndRead(BuiltInAlgorithm algorithm, String hex, long reset) throws IOException {
    Usage read = assertSavedAs(hex, algorithm, used(algorithm));
    assertThat(read.available(QUOTA, START + 1000)).isEqualTo(5);
    assertThat(read.millisUntil(QUOTA, START + 1000, 10)).isEqualTo(reset);
  }

  @Test
  void aDebtFollowsTheWindow() throws IOException {
    Usage usage = BuiltInAlgorithm.FIXED_WINDOW.newUsage();
    usage.force(QUOTA, START, 25);
    Usage read =
        assertSavedAs(
            "e0f4f4c2b134 0a 01 0f c0c9f8c2b134 0a", BuiltInAlgorithm.FIXED_WINDOW, usage);
    assertThat(read.millisUntil(QUOTA, START, 10)).isEqualTo(180_000);
  }

  @Test
  void aCalendarQuotaIsTheEndOfItsPeriodAndItsCount() throws IOException {
    var day = new CalendarWindow(CalendarWindow.Period.DAY, ZoneOffset.UTC);
    Usage read = assertSavedAs("80f0acdeb134 05", day, used(day));
    assertThat(read.available(QUOTA, START)).isEqualTo(5);
  }

  @Test
  void permitsInFlightKeepTheirReceipts() throws IOException {
    String hex = "02 07 03 e0f4f4c2b134 09 02 e807";
    Usage read = UsageBytes.load(BuiltInAlgorithm.CONCURRENCY, bytesOf(hex));
    assertSavedAs(hex, BuiltInAlgorithm.CONCURRENCY, read);
    read.giveBack(QUOTA, START, 3, 7);
    assertThat(read.available(QUOTA, START)).isEqualTo(8);
    assertThat(read.millisUntil(QUOTA, START, 10)).isEqualTo(61_000);
  }

  private static byte[] bytesOf(String hex) {
    return HexFormat.of().parseHex(hex.replace(" ", ""));
  }

  /** Returns the usage as read back. */
  private static Usage assertSavedAs(String hex, Algorithm algorithm, Usage usage)
      throws IOException {
    assertThat(HexFormat.of().formatHex(UsageBytes.save(usage))).isEqualTo(hex.replace(" ", ""));
    return UsageBytes.load(algorithm, bytesOf(hex));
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
