package dev.ratelimit.it.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.it.RunningApp;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Whose quota a request spends. */
@Tag("every-server")
class ProxiesTest {

  private static final String XFF = "X-Forwarded-For";
  private static final String TRUSTED = "ratelimit.trusted-proxies=127.0.0.1,198.51.100.0/24";
  private static final String NEW_NAME = "server.request.header.forwarded.";

  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(settings -> Site.open(Site.rule("address", "paths=/** limit=1") + settings));

  private static void assertCharged(String settings, String client, String... headers) {
    RunningApp app = apps.afresh(settings);
    assertThat(app.get("/", headers).statusCode()).as("%s", List.of(headers)).isEqualTo(200);
    assertThat(Site.remaining(app, "address", client)).as("%s", List.of(headers)).isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        TRUSTED,
        "server.forward-headers-strategy=native",
        "server.forward-headers-strategy=framework",
        NEW_NAME + "strategy=web-server",
        NEW_NAME + "strategy=framework",
        "spring.main.cloud-platform=kubernetes"
      })
  void theClientIsTheRightmostEntryThatIsNoProxy(String settings) {
    for (String entries :
        List.of(
            "203.0.113.5",
            "203.0.113.5:1000",
            "192.0.2.66, 203.0.113.5:2000",
            "10.0.0.1, 203.0.113.5, 127.0.0.1",
            "::ffff:203.0.113.5",
            "::ffff:cb00:7105")) {
      assertCharged(settings, "203.0.113.5", XFF, entries);
    }
    assertCharged(settings, "203.0.113.5", XFF, "192.0.2.66", XFF, "203.0.113.5");
    assertCharged(settings, "203.0.113.5", XFF, "203.0.113.5", "Forwarded", "for=192.0.2.66");
    assertCharged(settings, "2001:db8::2", XFF, "192.0.2.66, 2001:db8::1");
    assertCharged(settings, "2001:db8::2", XFF, "[2001:db8::1]:443");
    assertCharged(settings, "127.0.0.1", "Forwarded", "for=192.0.2.66");
    assertCharged(settings, "127.0.0.1");
  }

  @ParameterizedTest
  @ValueSource(strings = {TRUSTED, TRUSTED + "\n" + NEW_NAME + "strategy=web-server"})
  void listedProxiesWithPublicAddressesAreWalkedPast(String settings) {
    assertCharged(settings, "203.0.113.5", XFF, "192.0.2.66, 203.0.113.5, 198.51.100.7");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        TRUSTED + "\nratelimit.forwarded-header=Forwarded",
        NEW_NAME + "strategy=framework\n" + NEW_NAME + "naming=rfc7239"
      })
  void theForwardedHeaderCanTakeThePlaceOfTheOther(String settings) {
    assertCharged(
        settings,
        "203.0.113.5",
        "Forwarded",
        "for=192.0.2.66, for=\"203.0.113.5:80\";proto=https",
        XFF,
        "192.0.2.66");
    assertCharged(settings, "2001:db8::2", "Forwarded", "by=_edge;For=\"[2001:db8::1]:443\"");
    assertCharged(settings, "127.0.0.1", XFF, "192.0.2.66");
  }

  @Test
  void clientsAreToldApartByAddressOrIpv6Prefix() {
    RunningApp app = apps.afresh(TRUSTED);
    for (String client :
        List.of("::ffff:203.0.113.5", "::ffff:203.0.113.6", "2001:db8:0:1::1", "2001:db8:0:2::1")) {
      assertThat(app.statuses(2, "/", XFF, client)).as(client).containsExactly(200, 429);
    }
    assertThat(app.get("/", XFF, "2001:DB8:0:1:ffff::9").statusCode()).isEqualTo(429);
  }

  @Test
  void anEntryThatIsNoAddressLeavesTheLastKnownProxy() {
    assertCharged(TRUSTED, "127.0.0.1", XFF, "203.0.113.5, unknown");
    assertCharged(TRUSTED, "198.51.100.7", XFF, "localhost, 198.51.100.7");
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void anUntrustedPeersHeaderChangesNothingAndIsLoggedOnce(CapturedOutput log) {
    String settings = "spring.main.cloud-platform=kubernetes\n" + NEW_NAME + "strategy=none";
    assertCharged(settings, "127.0.0.1");
    assertThat(log).doesNotContain("ratelimit.trusted-proxies");

    assertCharged(settings, "127.0.0.1", XFF, "203.0.113.5");
    assertCharged(settings, "127.0.0.1", XFF, "203.0.113.6");
    assertThat(log).containsOnlyOnce("add it to ratelimit.trusted-proxies");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {TRUSTED, NEW_NAME + "strategy=web-server", NEW_NAME + "strategy=framework"})
  void behindNginxACallerCannotPickItsQuota(String settings, @TempDir Path directory)
      throws Exception {
    RunningApp app = apps.afresh(settings);
    try (var nginx = new Nginx(directory, app.port())) {
      assertThat(nginx.status("203.0.113.5", "192.0.2.1")).isEqualTo(200);
      assertThat(nginx.status("203.0.113.5", "192.0.2.2, 127.0.0.1")).isEqualTo(429);
      assertThat(nginx.status("203.0.113.6", "203.0.113.5")).isEqualTo(200);
    }
  }
}
