package dev.ratelimit.it.annotation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import java.security.Principal;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.springframework.messaging.handler.annotation.MessageMapping;

/** Handlers of STOMP and RSocket messages, which have clients but no HTTP request. */
class MessageHandlersTest {

  static class ByAddress {
    @MessageMapping("/chat")
    @RateLimited(limit = 1, window = "1h")
    void say() {}
  }

  static class ByUser {
    @MessageMapping("/chat")
    @RateLimited(limit = 1, window = "1h", key = "#user.name")
    String say(Principal user) {
      return user.getName();
    }

    @MessageMapping("/news")
    @RateLimited(limit = 1, window = "1h", key = "global")
    void publish() {}
  }

  @Test
  void aKeyThatNeedsARequestStopsStartUp() {
    assertThatThrownBy(() -> new App(Set.of(), "", ByAddress.class).close())
        .hasStackTraceContaining("a message has no request to read it from");
  }

  @Test
  void anExpressionOrTheGlobalKeyLimits() {
    try (var app = new App(Set.of(), "", ByUser.class)) {
      ByUser chat = app.bean(ByUser.class);
      assertThat(chat.say(() -> "ann")).isEqualTo("ann");
      assertThat(chat.say(() -> "bob")).isEqualTo("bob");
      assertThatThrownBy(() -> chat.say(() -> "ann"))
          .isInstanceOf(RateLimitExceededException.class);
      chat.publish();
      assertThatThrownBy(chat::publish).isInstanceOf(RateLimitExceededException.class);
    }
  }
}
