package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.http.Refusals;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.web.cors.CorsUtils;
import org.springframework.web.util.WebUtils;

/**
 * Lets a browser's script read a refusal. CORS may be configured in MVC, in Security or in any
 * filter, all of which a refused request never reaches. So the application is asked the way a
 * browser would ask it: the request goes on as a bare preflight, and the permission in the answer
 * is copied.
 */
final class CorsProbe {

  private static final Log log = LogFactory.getLog(CorsProbe.class);

  private CorsProbe() {}

  static void copyPermission(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain) {
    try {
      if (response.containsHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN)
          || !CorsUtils.isCorsRequest(request)) {
        return;
      }
      var answer = new DiscardedResponse(response);
      chain.doFilter(new Preflight(request), answer);
      for (String name : Refusals.CORS_PERMISSION) {
        RefusalResponses.addMissing(response, name, answer.getHeaders(name));
      }
    } catch (IOException | ServletException | RuntimeException e) {
      log.debug("A refusal goes out without CORS headers", e);
    }
  }

  /** Spring MVC runs no handler for a preflight, but any other servlet may. */
  static boolean wouldReachHandler(ServletRequest request) {
    Preflight probe = WebUtils.getNativeRequest(request, Preflight.class);
    return probe != null && !RequestPaths.isForMvc(probe);
  }

  /** Has no credentials, parameters or body, so nothing can be checked or done on its behalf. */
  private static final class Preflight extends HttpServletRequestWrapper {

    private final Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    Preflight(HttpServletRequest request) {
      super(request);
      for (String name : List.of(HttpHeaders.ORIGIN, HttpHeaders.HOST)) {
        headers.compute(name, (key, none) -> request.getHeader(name));
      }
      headers.put(HttpHeaders.ACCESS_CONTROL_REQUEST_METHOD, request.getMethod());
    }

    @Override
    public String getMethod() {
      return "OPTIONS";
    }

    @Override
    public @Nullable String getHeader(String name) {
      return headers.get(name);
    }

    @Override
    public Enumeration<String> getHeaders(String name) {
      return Collections.enumeration(Stream.ofNullable(headers.get(name)).toList());
    }

    @Override
    public Enumeration<String> getHeaderNames() {
      return Collections.enumeration(headers.keySet());
    }

    @Override
    public @Nullable String getQueryString() {
      return null;
    }

    @Override
    public @Nullable String getParameter(String name) {
      return null;
    }

    @Override
    public String @Nullable [] getParameterValues(String name) {
      return null;
    }

    @Override
    public Enumeration<String> getParameterNames() {
      return Collections.emptyEnumeration();
    }

    @Override
    public Map<String, String[]> getParameterMap() {
      return Map.of();
    }

    @Override
    public HttpSession getSession() {
      HttpSession existing = super.getSession(false);
      if (existing == null) {
        throw new IllegalStateException("A refused request opens no session");
      }
      return existing;
    }

    @Override
    public @Nullable HttpSession getSession(boolean create) {
      return create ? getSession() : super.getSession(false);
    }

    @Override
    public Cookie @Nullable [] getCookies() {
      return null;
    }

    @Override
    public @Nullable String getContentType() {
      return null;
    }

    @Override
    public int getContentLength() {
      return -1;
    }

    @Override
    public long getContentLengthLong() {
      return -1;
    }

    @Override
    public ServletInputStream getInputStream() throws IOException {
      throw new IOException("A preflight has no body");
    }

    @Override
    public BufferedReader getReader() throws IOException {
      throw new IOException("A preflight has no body");
    }

    @Override
    public boolean isAsyncSupported() {
      return false;
    }
  }
}
