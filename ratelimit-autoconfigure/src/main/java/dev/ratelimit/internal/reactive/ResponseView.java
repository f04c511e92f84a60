package dev.ratelimit.internal.reactive;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpResponse;

/** The {@code #response} of expressions, with the members of a servlet response. */
public final class ResponseView {
  private final ServerHttpResponse response;

  ResponseView(ServerHttpResponse response) {
    this.response = response;
  }

  public int getStatus() {
    HttpStatusCode status = response.getStatusCode();
    return status == null ? HttpStatus.OK.value() : status.value();
  }

  public @Nullable String getHeader(String name) {
    return response.getHeaders().getFirst(name);
  }

  public List<String> getHeaders(String name) {
    return Headers.all(response.getHeaders(), name);
  }

  public boolean containsHeader(String name) {
    return getHeader(name) != null;
  }

  public @Nullable String getContentType() {
    return getHeader(HttpHeaders.CONTENT_TYPE);
  }
}
