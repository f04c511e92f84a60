package dev.ratelimit.internal.servlet;

import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.PrintWriter;
import java.io.Writer;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.LinkedCaseInsensitiveMap;

/** A response that keeps its headers for inspection, and lets nothing reach the real one. */
final class DiscardedResponse extends HttpServletResponseWrapper {

  private final Map<String, List<String>> headers = new LinkedCaseInsensitiveMap<>();
  private final HttpServletResponse real;

  DiscardedResponse(HttpServletResponse real) {
    super(silent(real));
    this.real = real;
  }

  /** Jetty insists on finding its own response under any wrapper. */
  @Override
  public HttpServletResponse getResponse() {
    return real;
  }

  /** Answers questions from the real response, and ignores every command. */
  private static HttpServletResponse silent(HttpServletResponse real) {
    return (HttpServletResponse)
        Proxy.newProxyInstance(
            HttpServletResponse.class.getClassLoader(),
            new Class<?>[] {HttpServletResponse.class},
            (proxy, method, arguments) ->
                method.getReturnType() == void.class ? null : method.invoke(real, arguments));
  }

  @Override
  public void setHeader(String name, @Nullable String value) {
    headers.remove(name);
    addHeader(name, value);
  }

  @Override
  public void addHeader(String name, @Nullable String value) {
    if (value != null) {
      headers.computeIfAbsent(name, key -> new ArrayList<>()).add(value);
    }
  }

  @Override
  public boolean containsHeader(String name) {
    return headers.containsKey(name);
  }

  @Override
  public @Nullable String getHeader(String name) {
    return containsHeader(name) ? getHeaders(name).get(0) : null;
  }

  @Override
  public List<String> getHeaders(String name) {
    return List.copyOf(headers.getOrDefault(name, List.of()));
  }

  @Override
  public Collection<String> getHeaderNames() {
    return List.copyOf(headers.keySet());
  }

  @Override
  public PrintWriter getWriter() {
    return new PrintWriter(Writer.nullWriter());
  }

  @Override
  public ServletOutputStream getOutputStream() {
    return new ServletOutputStream() {
      @Override
      public void write(int discarded) {}

      @Override
      public boolean isReady() {
        return true;
      }

      @Override
      public void setWriteListener(WriteListener listener) {}
    };
  }
}
