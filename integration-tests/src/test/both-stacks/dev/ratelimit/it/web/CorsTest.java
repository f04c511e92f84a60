package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.it.RunningApp;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.cors.CorsConfiguration;

/** Under /own the application allows credentials and exposes a header of its own. */
class CorsTest {

  private static final String ALLOW_ORIGIN = "Access-Control-Allow-Origin";
  static final String ORIGINS = "http://127.0.0.1:[*]";
  private static final String ORIGIN = "http://127.0.0.1:1";
  private static final String RULES =
      rule("address", "paths=/*/address,/servlet/** limit=1")
          + rule("user", "paths=/*/user key=user-id limit=1")
          + rule("roomy", "paths=/*/both limit=9")
          + rule("annotation", "limit=1");
  private static final List<String> PATHS =
      Stream.of("/bare/", "/own/")
          .flatMap(prefix -> Stream.of("address", "user", "annotation", "both").map(prefix::concat))
          .toList();

  enum Way {
    CROSS_ORIGIN,
    MAPPINGS,
    FILTER,
    SECURITY,
    SECURITY_WITH_MAPPINGS
  }

  @RegisterExtension
  static final Apps<Way> apps =
      new Apps<>(
          way ->
              switch (way) {
                case CROSS_ORIGIN -> Site.open(RULES, Bare.class, Own.class);
                case MAPPINGS -> Site.open(RULES, Handlers.class, Stack.CorsMappings.class);
                case FILTER -> Site.open(RULES, Handlers.class, Stack.CorsFilterBean.class);
                case SECURITY ->
                    Site.secured(
                        RULES, Handlers.class, Stack.CorsSecurity.class, Stack.CorsSource.class);
                case SECURITY_WITH_MAPPINGS ->
                    Site.secured(
                        RULES, Handlers.class, Stack.CorsSecurity.class, Stack.CorsMappings.class);
              });

  @RestController
  @RequestMapping({"/bare", "/own"})
  static class Handlers {
    private final Site site;

    Handlers(Site site) {
      this.site = site;
    }

    @GetMapping({"/address", "/user"})
    String byPath() {
      return site.anything();
    }

    @RateLimited("annotation")
    @GetMapping({"/annotation", "/both"})
    String byAnnotation() {
      return site.anything();
    }
  }

  @CrossOrigin(originPatterns = ORIGINS)
  @RequestMapping("/bare")
  static class Bare extends Handlers {
    Bare(Site site) {
      super(site);
    }
  }

  @CrossOrigin(originPatterns = ORIGINS, allowCredentials = "true", exposedHeaders = "Own")
  @RequestMapping("/own")
  static class Own extends Handlers {
    Own(Site site) {
      super(site);
    }
  }

  static Map<String, CorsConfiguration> permissions() {
    var bare = new CorsConfiguration().setAllowedOriginPatterns(List.of(ORIGINS));
    bare.addAllowedHeader("*");
    var own = new CorsConfiguration(bare);
    own.setAllowCredentials(true);
    own.addExposedHeader("Own");
    var inOrder = new LinkedHashMap<>(Map.of("/own/**", own));
    inOrder.put("/**", bare);
    return inOrder;
  }

  private static HttpResponse<String> get(RunningApp app, String path, String origin) {
    return app.get(path, "Origin", origin, "Authorization", Accounts.basic("ann", "secret"));
  }

  private static int preflight(RunningApp app, String path) {
    return app.send("OPTIONS", path, "", "Origin", ORIGIN, "Access-Control-Request-Method", "GET")
        .statusCode();
  }

  @ParameterizedTest
  @EnumSource
  void preflightsAreFreeAndAnswersAreReadable(Way way) {
    for (String path : PATHS) {
      RunningApp app = apps.afresh(way);
      for (int status : List.of(200, 429)) {
        assertThat(preflight(app, path)).as(path).isEqualTo(200);
        HttpResponse<String> response = get(app, path, ORIGIN);
        assertThat(response.statusCode()).as(path).isEqualTo(status);
        assertReadable(response, path.startsWith("/own"));
      }
      assertThat(Site.handled(app)).as(path).isOne();
    }
  }

  @Tag("every-server")
  @Test
  void aFiltersRefusalIsReadableThoughOnlyTheMappingsKnowTheOrigins() {
    RunningApp app = apps.afresh(Way.MAPPINGS);
    assertReadable(get(app, "/own/address", ORIGIN), true);
    HttpResponse<String> refused = get(app, "/own/address", ORIGIN);
    assertThat(refused.statusCode()).isEqualTo(429);
    assertReadable(refused, true);
  }

  private static void assertReadable(HttpResponse<?> response, boolean own) {
    var headers = response.headers();
    assertThat(headers.allValues(ALLOW_ORIGIN)).as("%s", response).containsExactly(ORIGIN);
    assertThat(headers.allValues("Access-Control-Allow-Credentials"))
        .as("%s", response)
        .isEqualTo(own ? List.of("true") : List.of());
    assertThat(String.join(", ", headers.allValues("Vary"))).as("%s", response).contains("Origin");
    String ours = "Retry-After, X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset";
    assertThat(String.join(", ", headers.allValues("Access-Control-Expose-Headers")).split(", "))
        .as("%s", response)
        .containsExactlyInAnyOrder((own ? ours + ", Own" : ours).split(", "));
  }

  @ParameterizedTest
  @EnumSource
  void otherOriginsGainNothing(Way way) {
    for (String path : PATHS) {
      RunningApp app = apps.afresh(way);
      get(app, path, ORIGIN);
      for (String other : List.of("http://other.invalid", "null")) {
        HttpResponse<String> refused = get(app, path, other);
        assertThat(refused.statusCode()).as(path).isIn(403, 429);
        assertThat(refused.headers().allValues(ALLOW_ORIGIN)).as(path).isEmpty();
      }
      assertThat(Site.handled(app)).as(path).isOne();
    }
  }

  @Tag("servlet")
  @ParameterizedTest
  @CsvSource({"MAPPINGS,false", "FILTER,true"})
  void aRefusedRequestNeverReachesAPlainServlet(Way way, boolean readable) {
    RunningApp app = apps.afresh(way);
    get(app, "/servlet/a", ORIGIN);
    HttpResponse<String> refused = get(app, "/servlet/a", ORIGIN);

    assertThat(refused.statusCode()).isEqualTo(429);
    assertThat(refused.headers().firstValue(ALLOW_ORIGIN).isPresent()).isEqualTo(readable);
    assertThat(Site.handled(app)).isOne();
  }

  @Test
  void aScriptInChromiumReadsTheRefusal() throws Exception {
    // Left for the build to clean, as Chromium's helpers may write to it after the browser ends.
    Path profile = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "chromium");
    List<String> urls = new ArrayList<>();
    for (Way way : Way.values()) {
      String base = "http://127.0.0.1:" + apps.afresh(way).port();
      Stream.of("/own/address", "/bare/user", "/own/both").map(base::concat).forEach(urls::add);
    }
    String script =
        """
        for (const url of '%s'.split(' ')) for (let i = 0; i < 2; i++) {
          const call = new XMLHttpRequest();
          call.open('GET', url, false);
          call.withCredentials = url.includes('/own/');
          call.setRequestHeader('Authorization', '%s');
          call.send();
          const names = ['X-RateLimit-Limit', 'X-RateLimit-Remaining', 'X-RateLimit-Reset', 'Retry-After'];
          const problem = call.status == 429 ? JSON.parse(call.responseText).title : call.responseText;
          document.body.append([call.status, ...names.map(name => call.getResponseHeader(name)), problem] + ';');
        }
        """
            .formatted(String.join(" ", urls), Accounts.basic("ann", "secret"));

    assertThat(Chromium.textWrittenBy(script, profile))
        .isEqualTo(
            "200,1,0,1800000061,,ok;429,1,0,1800000061,60,Too Many Requests;".repeat(urls.size()));
  }
}
