package dev.ratelimit.internal.servlet;

import dev.ratelimit.RateLimitException;
import dev.ratelimit.Refusal;
import dev.ratelimit.RefusalWriter;
import dev.ratelimit.RuleDecision;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** Answers a refused request, alike for the filter and the annotation. */
public final class Refusals {

  private static final int TOO_MANY_REQUESTS = 429;
  private static final Pattern OF_BODY =
      Pattern.compile("(?i)content-(?!security)|etag$|last-modified$");

  private final QuotaHeaders headers;
  private final Supplier<RefusalWriter> writer;

  public Refusals(QuotaHeaders headers, Supplier<RefusalWriter> writer) {
    this.headers = headers;
    this.writer = writer;
  }

  /** The refusal among a failure's causes, if there is one. */
  static @Nullable RateLimitException causeOf(Throwable failure) {
    Throwable cause = failure;
    for (int depth = 0; cause != null && depth < 10; depth++, cause = cause.getCause()) {
      if (cause instanceof RateLimitException refused) {
        return refused;
      }
    }
    return null;
  }

  /** Writes directly: sendError would pass through /error, where Security may refuse again. */
  void send(HttpServletRequest request, HttpServletResponse response, Refusal refusal)
      throws IOException {
    if (refusal.decision().storeFailed()) {
      clear(response);
    }
    writeHead(request, response, refusal);
    writeBody(request, response, refusal);
  }

  /** Sets the status and the headers, over whatever a handler has begun to write. */
  void startOver(HttpServletRequest request, HttpServletResponse response, Refusal refusal) {
    clear(response);
    writeHead(request, response, refusal);
  }

  void writeBody(HttpServletRequest request, HttpServletResponse response, Refusal refusal)
      throws IOException {
    writer.get().write(request, response, refusal);
  }

  private void writeHead(
      HttpServletRequest request, HttpServletResponse response, Refusal refusal) {
    if (refusal.decision().storeFailed()) {
      response.setStatus(HttpServletResponse.SC_SERVICE_UNAVAILABLE);
      headers.expose(request, response);
    } else {
      response.setStatus(TOO_MANY_REQUESTS);
      List<RuleDecision> refusing = new ArrayList<>(2);
      refusal.decisions().forEach(each -> QuotaHeaders.keepTighter(refusing, each));
      headers.write(request, response, refusing);
    }
    response.setHeader(HttpHeaders.RETRY_AFTER, Long.toString(refusal.retryAfterSeconds()));
  }

  /** Drops the body and the quota headers. Before Servlet 6.1 only a reset removes a header. */
  private void clear(HttpServletResponse response) {
    Map<String, List<String>> kept = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String name : response.getHeaderNames()) {
      if (!OF_BODY.matcher(name).lookingAt() && !headers.isQuotaHeader(name)) {
        kept.put(name, List.copyOf(response.getHeaders(name)));
      }
    }
    response.reset();
    // A server may put some headers back by itself.
    kept.forEach((name, values) -> addMissing(response, name, values));
  }

  static void addMissing(HttpServletResponse response, String name, List<String> values) {
    Collection<String> present = List.copyOf(response.getHeaders(name));
    for (String value : values) {
      if (!present.contains(value)) {
        response.addHeader(name, value);
      }
    }
  }
}
