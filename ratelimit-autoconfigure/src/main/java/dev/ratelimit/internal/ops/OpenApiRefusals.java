package dev.ratelimit.internal.ops;

import dev.ratelimit.internal.http.QuotaHeaders;
import dev.ratelimit.internal.http.Routes;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.headers.Header;
import io.swagger.v3.oas.models.media.IntegerSchema;
import io.swagger.v3.oas.models.media.StringSchema;
import io.swagger.v3.oas.models.responses.ApiResponse;
import io.swagger.v3.oas.models.responses.ApiResponses;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.PathContainer;

/** Adds a 429 and its headers to the limited operations of an OpenAPI document. */
public final class OpenApiRefusals {
  private final QuotaHeaders quotaHeaders;

  public OpenApiRefusals(QuotaHeaders quotaHeaders) {
    this.quotaHeaders = quotaHeaders;
  }

  public void addByPath(OpenAPI document, RuleSet rules) {
    var routes = new Routes(rules);
    if (document.getPaths() != null) {
      document
          .getPaths()
          .forEach(
              (path, item) ->
                  item.readOperationsMap()
                      .forEach(
                          (method, operation) ->
                              add(operation, rulesOf(routes, method.name(), path))));
    }
  }

  /** A rule's pattern may want digits or letters where the operation has a variable. */
  private static List<Rule> rulesOf(Routes routes, String method, String template) {
    return Stream.of("1", "a")
        .map(value -> PathContainer.parsePath(template.replaceAll("\\{[^/]*}", value)))
        .flatMap(path -> routes.match(method, path).stream())
        .map(Routes.Match::rule)
        .toList();
  }

  /** What the application says of its own 429 stays. */
  public void add(Operation operation, List<Rule> rules) {
    if (rules.stream().allMatch(Rule::isShadow)) {
      return;
    }
    if (operation.getResponses() == null) {
      operation.setResponses(new ApiResponses());
    }
    ApiResponse refusal =
        operation
            .getResponses()
            .computeIfAbsent("429", status -> new ApiResponse().description("Too Many Requests"));
    if (refusal.get$ref() == null) {
      describe(refusal, HttpHeaders.RETRY_AFTER, "The seconds to wait");
      quotaHeaders.meanings().forEach((name, meaning) -> describe(refusal, name, meaning));
    }
  }

  private static void describe(ApiResponse response, String name, String meaning) {
    if (response.getHeaders() == null || !response.getHeaders().containsKey(name)) {
      var header = new Header().description(meaning);
      header.setSchema(
          name.startsWith("RateLimit") ? new StringSchema() : new IntegerSchema().format("int64"));
      response.addHeaderObject(name, header);
    }
  }
}
