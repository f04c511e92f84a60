package dev.ratelimit.internal.client;

import dev.ratelimit.OutboundRequest;
import dev.ratelimit.internal.rule.Caller;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.web.util.UriComponentsBuilder;

/**
 * A call to another host, as one rule reads it. Public for the sake of expressions.
 *
 * <p>The host stands in for a caller's address, so calls that lack the key's value share a quota.
 */
public record OutboundCaller(
    String method, URI uri, String address, HttpHeaders headers, Map<String, String> pathVariables)
    implements Caller, OutboundRequest {

  @Override
  public String getMethod() {
    return method;
  }

  @Override
  public String getHost() {
    return address;
  }

  @Override
  public String getPath() {
    return pathOf(uri);
  }

  static String pathOf(URI uri) {
    String path = uri.getRawPath();
    return path == null || path.isEmpty() ? "/" : path;
  }

  @Override
  public @Nullable String getHeader(String name) {
    return headers.getFirst(name);
  }

  @Override
  public @Nullable String getParameter(String name) {
    return UriComponentsBuilder.fromUri(uri).build().getQueryParams().entrySet().stream()
        .filter(each -> decoded(each.getKey()).equals(name))
        .map(each -> decoded(Objects.requireNonNullElse(each.getValue().get(0), "")))
        .findFirst()
        .orElse(null);
  }

  private static String decoded(String text) {
    return URLDecoder.decode(text, StandardCharsets.UTF_8);
  }

  @Override
  public @Nullable String header(String name) {
    return getHeader(name);
  }

  @Override
  public @Nullable String parameter(String name) {
    return getParameter(name);
  }

  @Override
  public @Nullable String pathVariable(String name) {
    return pathVariables.get(name);
  }

  @Override
  public Object request() {
    return this;
  }

  // Start-up rejects an outbound rule that reads any of the rest.

  @Override
  public @Nullable String user() {
    return null;
  }

  @Override
  public boolean hasRole(String role) {
    return false;
  }

  @Override
  public @Nullable String cookie(String name) {
    return null;
  }

  @Override
  public @Nullable String resolve(Object resolver) {
    return null;
  }
}
