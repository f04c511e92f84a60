package dev.ratelimit.it.config;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** An application with no web layer, which prints what is admitted. */
@EnableAutoConfiguration
class BatchApp {

  @RateLimited(limit = 1, window = "1h", key = "#tenant")
  void job(String tenant) {}

  private static boolean runs(BatchApp app) {
    try {
      app.job("acme");
      return true;
    } catch (RateLimitExceededException e) {
      return false;
    }
  }

  public static void main(String[] arguments) {
    try (var context = SpringApplication.run(BatchApp.class, arguments)) {
      RateLimiter limiter = context.getBean(RateLimiter.class);
      System.out.printf(
          "api %s, job %s%n",
          Stream.generate(() -> limiter.tryAcquire("api", "k").allowed()).limit(3).toList(),
          Stream.generate(() -> runs(context.getBean(BatchApp.class))).limit(2).toList());
    }
  }
}
