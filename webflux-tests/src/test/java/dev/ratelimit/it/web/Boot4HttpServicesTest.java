package dev.ratelimit.it.web;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.it.RunningApp;
import java.net.URI;
import org.junit.jupiter.api.Test;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.registry.HttpServiceGroup;
import org.springframework.web.service.registry.ImportHttpServices;
import reactor.core.publisher.Mono;

/** The HTTP interface clients that Boot makes by itself. */
class Boot4HttpServicesTest {

  interface Blocking {
    @GetExchange
    String prices(URI partner);
  }

  interface Reactive {
    @GetExchange
    Mono<String> prices(URI partner);
  }

  @ImportHttpServices(group = "blocking", types = Blocking.class)
  @ImportHttpServices(
      group = "reactive",
      types = Reactive.class,
      clientType = HttpServiceGroup.ClientType.WEB_CLIENT)
  static class Clients {}

  @Test
  void theyAreLimited() {
    String properties = Site.rule("partner", "hosts=127.0.0.1 limit=0");
    try (RunningApp app = Site.open(properties, Clients.class)) {
      URI partner = URI.create("http://127.0.0.1:" + app.port());
      assertThatThrownBy(() -> app.bean(Blocking.class).prices(partner))
          .isInstanceOf(RateLimitExceededException.class);
      assertThatThrownBy(app.bean(Reactive.class).prices(partner)::block)
          .isInstanceOf(RateLimitExceededException.class);
    }
  }
}
