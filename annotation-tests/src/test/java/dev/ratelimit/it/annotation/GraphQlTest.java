package dev.ratelimit.it.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.graphql.data.method.annotation.Argument;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.graphql.data.method.annotation.SchemaMapping;
import org.springframework.graphql.data.method.annotation.SubscriptionMapping;
import org.springframework.stereotype.Controller;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@ExtendWith(OutputCaptureExtension.class)
class GraphQlTest {

  public record Book(String title) {}

  @Controller
  @RateLimited(limit = 1, window = "1h")
  static class Library {

    @QueryMapping
    String name() {
      return "Library";
    }

    @QueryMapping
    Mono<Book> book(@Argument String title) {
      return Mono.just(new Book(title)).delayElement(Duration.ofMillis(50));
    }

    @SubscriptionMapping
    Flux<String> arrivals() {
      return Flux.just("Emma");
    }
  }

  @Controller
  static class Books {

    /** Asked on the thread that delivered the book. */
    @SchemaMapping
    @RateLimited("readers")
    String review(Book book) {
      return book.title() + " is good";
    }
  }

  private static String ask(App app, String query, String accept) {
    return app.send(
            "POST",
            "/graphql",
            "{\"query\": \"" + query + "\"}",
            "X-Reader",
            "ann",
            "Accept",
            accept)
        .join()
        .body();
  }

  @ParameterizedTest
  @EnumSource(names = {"MVC", "WEBFLUX"})
  void aRefusedFieldIsAnErrorThatGivesTheWait(App.Library stack, CapturedOutput log) {
    try (App app =
        new App(
            Set.of(stack, App.Library.GRAPHQL),
            "readers limit=5 window=1h key=header:X-Reader",
            Library.class,
            Books.class)) {
      Map.of(
              "{ name }", "Library",
              "{ book(title: \\\"Emma\\\") { review } }", "Emma is good",
              "subscription { arrivals }", "Emma")
          .forEach(
              (query, answer) -> {
                String accept = query.startsWith("sub") ? "text/event-stream" : "application/json";
                assertThat(ask(app, query, accept)).contains(answer).doesNotContain("errors");
                assertThat(ask(app, query, accept))
                    .contains("\"classification\":\"RATE_LIMITED\"", "Too many requests")
                    .containsPattern("\"retryAfter\":\\d{3,}");
              });

      assertThat(app.left("readers", "ann")).isEqualTo(4);
      assertThat(log.getAll()).doesNotContain("ERROR");
    }
  }
}
