package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.it.RunningApp;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.Test;
import org.springframework.boot.reactor.netty.NettyServerCustomizer;
import org.springframework.context.annotation.Bean;
import reactor.netty.http.server.ProxyProtocolSupportType;

/** Servers and ports that are set up in ways that only WebFlux has. */
class Boot4NettyTest {
  private static final String RULE = rule("address", "paths=/** limit=1");

  static class OwnForwarding {
    @Bean
    NettyServerCustomizer forwarding() {
      return server ->
          server
              .proxyProtocol(ProxyProtocolSupportType.AUTO)
              .forwarded(
                  (connection, request) ->
                      request.headers().contains("X-Forwarded-For")
                          ? connection.withRemoteAddress(
                              new InetSocketAddress(request.headers().get("X-Forwarded-For"), 1))
                          : connection);
    }
  }

  private static String byProxyProtocol(RunningApp app, String client, String forwardedFor)
      throws IOException {
    try (var socket = new Socket(InetAddress.getLoopbackAddress(), app.port())) {
      String request =
          "PROXY TCP4 %s 127.0.0.1 1000 80\r\nGET / HTTP/1.1\r\nHost: a\r\nX-Forwarded-For: %s\r\n\r\n";
      socket.getOutputStream().write(request.formatted(client, forwardedFor).getBytes(UTF_8));
      return new String(socket.getInputStream().readNBytes(12), UTF_8).substring(9);
    }
  }

  @Test
  void theClientIsTheSocketsOrTheProxyProtocolsWhateverNettyIsToldToBelieve() throws IOException {
    try (RunningApp app = Site.open(RULE, OwnForwarding.class)) {
      assertThat(app.get("/", "X-Forwarded-For", "192.0.2.1").statusCode()).isEqualTo(200);
      assertThat(app.get("/", "X-Forwarded-For", "192.0.2.2").statusCode()).isEqualTo(429);
      assertThat(byProxyProtocol(app, "203.0.113.5", "192.0.2.3")).isEqualTo("200");
      assertThat(byProxyProtocol(app, "203.0.113.5", "192.0.2.4")).isEqualTo("429");
      assertThat(byProxyProtocol(app, "203.0.113.6", "192.0.2.4")).isEqualTo("200");
    }
  }

  @Test
  void theActuatorsOwnPortIsNotLimited() throws Exception {
    String settings =
        "management.server.port=0\nmanagement.server.address=127.0.0.1\nmanagement.endpoints.web.exposure.include=ratelimit";
    try (RunningApp app = Site.open(RULE + settings)) {
      assertThat(app.statuses(2, "/")).containsExactly(200, 429);
      String port = app.context().getEnvironment().getProperty("local.management.port");
      HttpRequest request =
          HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/actuator/ratelimit"))
              .build();
      HttpResponse<String> rules =
          HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
      assertThat(rules.statusCode()).isEqualTo(200);
      assertThat(rules.body()).contains("address");
    }
  }
}
