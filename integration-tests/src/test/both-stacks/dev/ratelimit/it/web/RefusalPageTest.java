package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.it.RunningApp;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** What a browser gets when it is refused. */
class RefusalPageTest {

  private static final String BROWSER =
      "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";
  private static final String RULES = rule("page", "paths=/page/** limit=1 window=5m");
  private static final String FILE =
      "spring.web.resources.static-locations=classpath:/web/pages/\n";
  private static final String TEMPLATE = "spring.thymeleaf.prefix=classpath:/web/templates/\n";

  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(settings -> Site.open(RULES + settings, Pages.class, Stack.Caching.class));

  @RestController
  static class Pages {

    @RateLimited("page")
    @GetMapping("/annotated")
    String annotated() {
      return "ok";
    }
  }

  private static HttpResponse<String> refused(String settings, String path, String... headers) {
    RunningApp app = apps.afresh(settings);
    assertThat(app.get(path).statusCode()).isEqualTo(200);
    HttpResponse<String> response = app.get(path, headers);
    assertThat(response.statusCode()).isEqualTo(429);
    assertThat(response.headers().firstValue("Retry-After")).hasValue("300");
    assertThat(response.headers().allValues("Cache-Control")).containsExactly("no-store");
    assertThat(response.headers().allValues("CDN-Cache-Control")).isEmpty();
    return response;
  }

  @Tag("every-server")
  @ParameterizedTest
  @ValueSource(strings = {"/page/a", "/annotated"})
  void aBrowserReadsTheWaitInWords(String path) {
    HttpResponse<String> page = refused("", path, "Accept", BROWSER);
    assertThat(page.headers().firstValue("Content-Type").orElseThrow())
        .isEqualToIgnoringCase("text/html;charset=UTF-8");
    assertThat(page.body()).contains("Too many requests", "try again in 5 minutes", "href=\"/\"");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "*/*",
        "application/json",
        "application/json, text/html",
        "text/html;q=0.5, */*",
        "text/html;q=0",
        "text/html;q=high"
      })
  void anyOtherClientGetsProblemJson(String accept) {
    assertThat(refused("", "/page/a", "Accept", accept).headers().allValues("Content-Type"))
        .containsExactly("application/problem+json");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          http://HOST/login?error         | /login?error
          http://HOST/a?"><b>&            | /a?&quot;&gt;&lt;b&gt;&amp;
          http://elsewhere.example/login  | /
          http://HOST//elsewhere.example  | /
          http://HOST/\\elsewhere.example | /
          javascript:alert(1)             | /
          """)
  void theWayBackStaysOnTheSiteAndIsEscaped(String referer, String link) {
    String host = "127.0.0.1:" + apps.get("").port();
    assertThat(
            refused("", "/page/a", "Accept", BROWSER, "Referer", referer.replace("HOST", host))
                .body())
        .contains("<a href=\"" + link + "\">");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/page/a", "/annotated"})
  void theApplicationsOwnPageComesFirst(String path) {
    assertThat(refused(FILE + TEMPLATE, path, "Accept", BROWSER).body())
        .contains("429 at " + path + ": noch 5 minutes");
    assertThat(refused(FILE + TEMPLATE, path).body()).contains("quota-exceeded");
  }

  @Test
  void aTemplateThatFailsGivesWayToTheStaticPage() {
    assertThat(refused(FILE + TEMPLATE, "/page/broken", "Accept", BROWSER).body())
        .isEqualTo("<p>Später wieder</p>\n");
  }
}
