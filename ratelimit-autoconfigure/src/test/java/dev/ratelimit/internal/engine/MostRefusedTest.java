package dev.ratelimit.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ratelimit.internal.engine.MostRefused.RefusedKey;
import dev.ratelimit.internal.rule.LiveRules;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MostRefusedTest {

  private static List<RefusedKey> listed(LimitedContext app, String rule) {
    return app.bean(Engine.class).mostRefused().of(app.bean(LiveRules.class).named(rule));
  }

  @Test
  void frequentKeysStayThroughAFloodOfNewOnes() {
    try (var app = new LimitedContext("memory", "api key=user-id limit=0 window=1m")) {
      for (int i = 0; i < 20_000; i++) {
        app.admitted(1, "api", i % 10 == 0 ? "first" : i % 20 == 1 ? "second" : "once" + i);
      }
      assertThat(listed(app, "api"))
          .hasSizeLessThanOrEqualTo(10)
          .extracting(RefusedKey::key, RefusedKey::refusals)
          .startsWith(tuple("first", 2000L), tuple("second", 1000L));
      app.clock.advance(Duration.ofMinutes(61));
      assertThat(listed(app, "api")).isEmpty();
    }
  }

  @Test
  void aValueThatIsNoAddressOrComesFromThePathIsMasked() {
    String rules = "api limit=0 window=1m\nrpc paths=/v3/{key} key=path:key limit=0 window=1m";
    try (var app = new LimitedContext("memory", rules)) {
      Stream.of("a-long-key-of-some-customer-wxyz", "203.0.113.5", "2001:db8::1")
          .forEach(key -> app.admitted(1, "api", key));
      app.admitted(1, "rpc", "secret");
      assertThat(listed(app, "api"))
          .extracting(RefusedKey::key)
          .containsExactlyInAnyOrder("****wxyz", "203.0.113.5", "2001:db8:0:0:0:0:0:0");
      assertThat(listed(app, "rpc")).extracting(RefusedKey::key).containsExactly("****");
    }
  }

  @Test
  void whatMayBeASecretIsMasked() {
    String rules =
        "api key=client-id limit=0 window=1m\npair key=ip-address,cookie:id limit=0 window=1m";
    try (var app = new LimitedContext("memory", rules)) {
      Stream.of("a-long-key-of-some-customer-wxyz", "short", "user:ann", "ip:203.0.113.5")
          .forEach(key -> app.admitted(1, "api", key));
      app.admitted(1, "pair", "203.0.113.5,user:secret");
      assertThat(listed(app, "api"))
          .extracting(RefusedKey::key)
          .containsExactlyInAnyOrder("****wxyz", "****", "user:ann", "ip:203.0.113.5");
      assertThat(listed(app, "pair"))
          .extracting(RefusedKey::key)
          .containsExactly("203.0.113.5,****");
    }
  }
}
