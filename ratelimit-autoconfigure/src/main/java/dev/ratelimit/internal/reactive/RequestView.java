package dev.ratelimit.internal.reactive;

import java.nio.charset.StandardCharsets;
import java.security.Principal;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpCookie;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.util.UriUtils;

/**
 * The {@code #request} of expressions. Its members have the names and meanings of a servlet
 * request's, so that one expression serves both stacks.
 */
public final class RequestView {
  private final LimitedExchange limited;
  private final ServerHttpRequest request;

  RequestView(LimitedExchange limited, ServerHttpRequest request) {
    this.limited = limited;
    this.request = request;
  }

  /** For all that only WebFlux has, and to pass to a bean. */
  public ServerWebExchange getExchange() {
    return limited.exchange();
  }

  public String getMethod() {
    return request.getMethod().name();
  }

  public String getRequestURI() {
    return request.getURI().getRawPath();
  }

  public String getContextPath() {
    return request.getPath().contextPath().value();
  }

  public String getServletPath() {
    return UriUtils.decode(
        request.getPath().pathWithinApplication().value(), StandardCharsets.UTF_8);
  }

  public @Nullable String getQueryString() {
    return request.getURI().getRawQuery();
  }

  public String getScheme() {
    return request.getURI().getScheme();
  }

  public boolean isSecure() {
    return "https".equals(getScheme());
  }

  public String getServerName() {
    return request.getURI().getHost();
  }

  public int getServerPort() {
    int port = request.getURI().getPort();
    return port >= 0 ? port : isSecure() ? 443 : 80;
  }

  /** The client, behind any trusted proxies. */
  public String getRemoteAddr() {
    return limited.findClient();
  }

  public @Nullable String getHeader(String name) {
    return limited.header(name);
  }

  public Enumeration<String> getHeaders(String name) {
    return Collections.enumeration(Headers.all(request.getHeaders(), name));
  }

  public int getIntHeader(String name) {
    String value = getHeader(name);
    return value == null ? -1 : Integer.parseInt(value);
  }

  public @Nullable String getContentType() {
    return getHeader(HttpHeaders.CONTENT_TYPE);
  }

  public long getContentLengthLong() {
    return request.getHeaders().getContentLength();
  }

  public int getContentLength() {
    long length = getContentLengthLong();
    return length > Integer.MAX_VALUE ? -1 : (int) length;
  }

  public @Nullable String getParameter(String name) {
    return limited.parameter(name);
  }

  public HttpCookie @Nullable [] getCookies() {
    HttpCookie[] all =
        request.getCookies().values().stream().flatMap(List::stream).toArray(HttpCookie[]::new);
    return all.length == 0 ? null : all;
  }

  public @Nullable Object getAttribute(String name) {
    return getExchange().getAttribute(name);
  }

  public Locale getLocale() {
    return Objects.requireNonNullElse(
        getExchange().getLocaleContext().getLocale(), Locale.getDefault());
  }

  public @Nullable Principal getUserPrincipal() {
    return limited.principal();
  }

  public @Nullable String getRemoteUser() {
    return limited.user();
  }

  public boolean isUserInRole(String role) {
    return limited.hasRole(role);
  }
}
