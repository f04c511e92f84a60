package dev.ratelimit.it.web;

import static dev.ratelimit.it.web.Site.rule;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.it.RunningApp;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.util.MultiValueMap;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.multipart.MultipartException;
import org.springframework.web.multipart.MultipartFile;

/** A rule that reads a parameter leaves the request as it would arrive with no rule. */
@Tag("every-server")
class UntouchedRequestTest {

  private static final String FORM = "application/x-www-form-urlencoded";
  private static final String UPLOAD = "multipart/form-data; boundary=edge";

  @RegisterExtension
  static final Apps<String> apps =
      new Apps<>(
          none ->
              Site.open(
                  rule("param", "paths=/param/** key=param:token limit=1")
                      + rule(
                          "expression",
                          "paths=/expression/** key=#request.getParameter('token') limit=1")
                      + """
                      spring.servlet.multipart.max-file-size=100B
                      server.tomcat.max-http-form-post-size=1KB
                      """,
                  OnServlet.class));

  @RestControllerAdvice
  @RestController
  static class OnServlet {

    @Bean
    Filter fieldOfTheThreadsRequest() {
      return (request, response, chain) -> {
        var held = (ServletRequestAttributes) RequestContextHolder.currentRequestAttributes();
        if (held.getRequest().getRequestURI().endsWith("/held")) {
          response.getWriter().write("a is " + held.getRequest().getParameter("a"));
        } else {
          chain.doFilter(request, response);
        }
      };
    }

    @PostMapping("/*/raw")
    byte[] raw(HttpServletRequest request) throws IOException {
      return request.getInputStream().readAllBytes();
    }

    @PostMapping("/*/text")
    String text(HttpServletRequest request) throws IOException {
      return String.valueOf(request.getReader().readLine());
    }

    @PostMapping("/*/fields")
    String fields(@RequestParam MultiValueMap<String, String> fields) {
      return new TreeMap<>(fields).toString();
    }

    @PostMapping("/*/forward")
    void forward(HttpServletRequest request, HttpServletResponse response) throws Exception {
      request.getRequestDispatcher("/next/fields?added=1").forward(request, response);
    }

    @PostMapping("/*/upload")
    String upload(@RequestParam("file") MultipartFile file) {
      return file.getSize() + " bytes";
    }

    @ExceptionHandler
    ResponseEntity<String> tooLarge(MultipartException e) {
      return ResponseEntity.status(413).body("Choose a smaller file");
    }
  }

  private static String upload(int bytes) {
    String part = "--edge\r\nContent-Disposition: form-data; name=";
    return part
        + "\"token\"\r\n\r\nt\r\n"
        + part
        + "\"file\"; filename=\"a\"\r\n\r\n"
        + "x".repeat(bytes)
        + "\r\n--edge--\r\n";
  }

  static Stream<Arguments> requests() {
    String form = "a=1%202&b=x+%C3%A4&a=&flag";
    return Stream.of(
        Arguments.of("/raw?token=t", FORM, form, "t"),
        Arguments.of("/raw", FORM, form + "&token=t", "t"),
        Arguments.of("/text", FORM, form + "&token=t", "t"),
        Arguments.of("/text", FORM, "", "ip:127.0.0.1"),
        Arguments.of("/fields?a=0", FORM, form + "&token=t", "t"),
        Arguments.of("/fields?token=t", FORM, form + "&token=other", "t"),
        Arguments.of("/held", FORM, form + "&token=t", "t"),
        Arguments.of("/forward", FORM, form + "&token=t", "t"),
        Arguments.of("/raw?token=t", FORM, "a=" + "x".repeat(2000), "t"),
        Arguments.of("/raw", FORM, "token=t&a=" + "x".repeat(2000), "ip:127.0.0.1"),
        Arguments.of("/upload", UPLOAD, upload(50), "t"),
        Arguments.of("/upload?token=t", UPLOAD, upload(500), "t"),
        Arguments.of("/upload", UPLOAD, upload(500), "ip:127.0.0.1"));
  }

  /** A server may drop a connection whose body it has not read, so none is used twice. */
  private static HttpResponse<String> post(RunningApp app, String path, String type, String body)
      throws Exception {
    return post(app, path, type, HttpRequest.BodyPublishers.ofString(body));
  }

  private static HttpResponse<String> post(
      RunningApp app, String path, String type, HttpRequest.BodyPublisher body) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + app.port() + path))
            .version(HttpClient.Version.HTTP_1_1)
            .header("Content-Type", type)
            .POST(body)
            .build();
    return HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
  }

  @ParameterizedTest(name = "{index}: {0}")
  @MethodSource("requests")
  void theAnswerIsThatOfAPathWithNoRule(String path, String type, String body, String key)
      throws Exception {
    RunningApp app = apps.afresh("");
    HttpResponse<String> expected = post(app, "/free" + path, type, body);
    assertThat(expected.statusCode()).isIn(200, 413);
    for (String rule : List.of("param", "expression")) {
      HttpResponse<String> actual = post(app, "/" + rule + path, type, body);
      assertThat(actual.body()).as(rule).isEqualTo(expected.body());
      assertThat(actual.statusCode()).isEqualTo(expected.statusCode());
      assertThat(Site.remaining(app, rule, key)).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 5000})
  void aFormOfUnknownLengthArrivesWhole(int bytes) throws Exception {
    String form = "token=t&a=" + "x".repeat(bytes);
    var chunked =
        HttpRequest.BodyPublishers.ofInputStream(
            () -> new ByteArrayInputStream(form.getBytes(UTF_8)));
    assertThat(post(apps.afresh(""), "/param/raw", FORM, chunked).body()).isEqualTo(form);
  }
}
