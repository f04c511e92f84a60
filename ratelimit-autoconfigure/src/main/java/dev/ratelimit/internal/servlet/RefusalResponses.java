package dev.ratelimit.internal.servlet;

import dev.ratelimit.Refusal;
import dev.ratelimit.RefusalWriter;
import dev.ratelimit.internal.http.Body;
import dev.ratelimit.internal.http.HttpLimiter;
import dev.ratelimit.internal.http.Refusals;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Answers a refused request, alike for the filter and the annotation. */
public final class RefusalResponses {

  private final HttpLimiter limiter;
  private final Supplier<RefusalWriter> writer;

  public RefusalResponses(HttpLimiter limiter, Supplier<RefusalWriter> writer) {
    this.limiter = limiter;
    this.writer = writer;
  }

  /** Writes directly: sendError would pass through /error, where Security may refuse again. */
  void send(HttpServletRequest request, HttpServletResponse response, Refusal refusal)
      throws IOException {
    if (refusal.decision().storeFailed()
        || response.getHeaderNames().stream().anyMatch(Refusals::drops)) {
      clear(response);
    }
    writeHead(request, response, refusal);
    writeBody(request, response, refusal);
  }

  /** Answers with the refusal, over whatever a handler has begun to write. */
  public void replaceResponse(
      HttpServletRequest request, HttpServletResponse response, Refusal refusal)
      throws IOException {
    startOver(request, response, refusal);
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
    response.setStatus(Refusals.status(refusal));
    limiter.writeHeaders(refusal, LimitedServletRequest.of(request), response::setHeader);
    ExposingResponse.expose(request, response, limiter.headers());
  }

  /** Drops the body and its headers. Before Servlet 6.1 only a reset removes a header. */
  private void clear(HttpServletResponse response) {
    Map<String, List<String>> kept = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String name : response.getHeaderNames()) {
      if (!Refusals.drops(name) && !limiter.headers().isQuotaHeader(name)) {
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

  static void write(Body body, HttpServletResponse response) throws IOException {
    byte[] bytes = body.bytes();
    response.setContentType(body.contentType());
    response.setContentLength(bytes.length);
    response.getOutputStream().write(bytes);
  }
}
