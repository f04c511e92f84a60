package dev.ratelimit.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WaitInWordsTest {

  @ParameterizedTest
  @CsvSource({
    "1,1 second",
    "59,59 seconds",
    "60,1 minute",
    "61,2 minutes",
    "299,5 minutes",
    "3590,1 hour",
    "3601,61 minutes",
    "7201,3 hours",
    "86400,24 hours",
    "172801,3 days"
  })
  void aWaitInWordsIsNeverTooShort(long seconds, String words) {
    assertThat(RefusalPage.inWords(seconds)).isEqualTo(words);
  }
}
