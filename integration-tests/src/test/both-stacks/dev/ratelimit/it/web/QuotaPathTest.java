package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Accounts.basic;
import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.it.RunningApp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The quota path is free, and yet no place to try credentials. */
class QuotaPathTest {

  private static final String GUARDED = "/api/quotas";
  private static final String PUBLIC = "/quotas";
  private static final String RULES =
      rule("flood", "paths=/** limit=3") + rule("team", "paths=/** key=header:Team limit=100");

  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(
          path ->
              Site.secured(
                  RULES + "announced=true\nratelimit.quota-path=" + path,
                  Accounts.class,
                  Stack.SignIn.class));

  @ParameterizedTest
  @CsvSource({
    "'', Authorization, Bearer guess",
    "'', X-API-Key, guess",
    "'', Cookie, token=guess",
    "'', Team, guess",
    "?access_token=guess, Accept, */*"
  })
  void credentialsThatAreTurnedAwayCountAgainstTheAddress(String query, String name, String value) {
    assertThat(apps.afresh(GUARDED).statuses(5, GUARDED + query, name, value))
        .doesNotContain(200)
        .endsWith(429, 429);
  }

  @Test
  void soDoesATokenThatSecurityPassesOver() {
    assertThat(apps.afresh(PUBLIC).statuses(5, PUBLIC, "Authorization", "Bearer guess"))
        .containsExactly(200, 200, 200, 429, 429);
  }

  @Test
  void acceptedCredentialsCostNothing() {
    RunningApp app = apps.afresh(PUBLIC);
    assertThat(app.statuses(5, PUBLIC, "Authorization", basic("ann", "secret"))).containsOnly(200);
    assertThat(app.statuses(5, PUBLIC, "X-API-Key", "k", "Team", "red")).containsOnly(200);
    assertThat(Site.remaining(app, "flood", "127.0.0.1")).isEqualTo(3);
  }

  @Test
  void aCallerWithNoneCanReadAQuotaThatIsUsedUp() {
    RunningApp app = apps.afresh(PUBLIC);
    assertThat(app.statuses(4, "/page")).endsWith(429);
    assertThat(app.get(PUBLIC).body()).contains("\"flood\":{\"limit\":3,\"remaining\":0");
  }
}
