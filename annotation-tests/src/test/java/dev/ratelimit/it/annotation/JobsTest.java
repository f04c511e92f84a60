package dev.ratelimit.it.annotation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

@ExtendWith(OutputCaptureExtension.class)
class JobsTest {

  static class Jobs {

    @Scheduled(fixedDelay = 5)
    @RateLimited(limit = 3, window = "1h")
    void own() {
      Inbox.of("own job").add("run");
    }

    @Scheduled(fixedDelay = 5)
    @RateLimited("jobs")
    void named() {
      Inbox.of("named job").add("run");
    }

    @Scheduled(fixedDelay = 5)
    void unlimited() {
      Inbox.of("unlimited job").add("run");
    }
  }

  @EnableScheduling
  static class Scheduling {}

  @Test
  void aJobHasOneQuotaAndItsRefusedRunsAreSkippedQuietly(CapturedOutput log) {
    try (App app = new App(Set.of(), "jobs limit=2 window=1h", Jobs.class, Scheduling.class)) {
      Inbox.await("unlimited job", 20);

      assertThat(Inbox.of("own job")).hasSize(3);
      assertThat(Inbox.of("named job")).hasSize(2);
      assertThat(log.getAll())
          .containsOnlyOnce("Skipping runs of JobsTest.Jobs.own")
          .doesNotContain("ERROR");
      assertThatThrownBy(app.bean(Jobs.class)::own).isInstanceOf(RateLimitExceededException.class);
    }
  }
}
