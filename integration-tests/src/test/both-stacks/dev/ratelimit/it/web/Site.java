package dev.ratelimit.it.web;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.it.RunningApp;
import dev.ratelimit.test.SettableClock;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Answers every path, and counts what it handles. */
@RestController
class Site {

  /** On a whole minute, and a quarter of a second. */
  static final Instant START = Instant.ofEpochMilli(1_800_000_000_250L);

  /** On a busy machine a slow Redis must not look like a failed one. */
  private static final String PATIENT = "ratelimit.redis.timeout=30s\n";

  private final AtomicInteger handled = new AtomicInteger();

  @RequestMapping("/**")
  String anything() {
    handled.incrementAndGet();
    return "ok";
  }

  @Bean
  SettableClock clock() {
    return new SettableClock(START);
  }

  static RunningApp open(String properties, Class<?>... more) {
    return start(RunningApp.Open.class, properties, more);
  }

  static RunningApp secured(String properties, Class<?>... more) {
    return start(RunningApp.Secured.class, properties, more);
  }

  private static RunningApp start(Class<?> base, String properties, Class<?>... more) {
    return new RunningApp(
        Stream.concat(Stream.of(base, Site.class, Stack.class), Stream.of(more)).toList(),
        PATIENT + properties);
  }

  /** Puts the application back as it started. */
  static RunningApp afresh(RunningApp app) {
    app.bean(RateLimiter.class).resetAll();
    app.bean(SettableClock.class).set(START);
    app.bean(Site.class).handled.set(0);
    return app;
  }

  static int handled(RunningApp app) {
    return app.bean(Site.class).handled.get();
  }

  static long remaining(RunningApp app, String rule, String key) {
    return app.bean(RateLimiter.class).peek(rule, key).remaining();
  }

  /** The properties of a rule, from settings such as {@code limit=5}. The window is a minute. */
  static String rule(String name, String settings) {
    return Stream.of(("window=1m " + settings).split(" "))
        .map(setting -> "ratelimit.rules." + name + "." + setting + "\n")
        .collect(Collectors.joining());
  }

  /** Every value of the limit, remaining, reset and Retry-After headers, in that order. */
  static List<String> quota(HttpResponse<?> response) {
    return Stream.of(
            "X-RateLimit-Limit", "X-RateLimit-Remaining", "X-RateLimit-Reset", "Retry-After")
        .flatMap(name -> response.headers().allValues(name).stream())
        .toList();
  }
}
