package dev.ratelimit.internal.servlet;

import dev.ratelimit.KeyResolver;
import dev.ratelimit.internal.engine.Admission;
import dev.ratelimit.internal.http.HttpLimiter;
import dev.ratelimit.internal.http.LimitedRequest;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.lang.reflect.Method;
import java.security.Principal;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.util.WebUtils;

/** A servlet request as the limiter reads it. */
final class LimitedServletRequest extends LimitedRequest {

  private static final String ATTRIBUTE = LimitedServletRequest.class.getName();

  /** The attribute that holds the method of a JAX-RS resource, until it is entered. */
  static final String RESOURCE_METHOD = ATTRIBUTE + ".resourceMethod";

  private HttpServletRequest request;
  private @Nullable HttpServletResponse response;
  private @Nullable Object enteredHandler;
  private @Nullable CompletableFuture<Throwable> writeFailure;
  private boolean endIsWatched;

  LimitedServletRequest(HttpLimiter limiter, HttpServletRequest request) {
    super(limiter);
    this.request = request;
  }

  /** From now on, {@link #of} finds this. */
  void attach() {
    request.setAttribute(ATTRIBUTE, this);
  }

  static @Nullable LimitedServletRequest of(ServletRequest request) {
    return (LimitedServletRequest) request.getAttribute(ATTRIBUTE);
  }

  /** Throws IllegalStateException if the request is over. */
  static @Nullable LimitedServletRequest of(RequestAttributes attributes) {
    return (LimitedServletRequest)
        attributes.getAttribute(ATTRIBUTE, RequestAttributes.SCOPE_REQUEST);
  }

  /** Takes up the thread's request, which outside Spring MVC dates from before authentication. */
  void resume(HttpServletRequest held, @Nullable HttpServletResponse heldResponse) {
    if (!(request instanceof ServletRequestWrapper later && later.isWrapperFor(held))) {
      continueWith(held, heldResponse);
    }
    if (limiter.isSecured()) {
      request = AuthenticatedRequest.of(request);
    }
  }

  /** Takes up the latest wrappers, which know the user. */
  void continueWith(HttpServletRequest request, @Nullable HttpServletResponse response) {
    this.request = request;
    this.response = response;
  }

  /** Runs one of the two charging steps, in which rules may read parameters. */
  @Nullable Admission charge(Function<LimitedRequest, @Nullable Admission> step, int maxFormBytes) {
    HttpServletRequest original = request;
    BodyKeepingRequest keeping = BodyKeepingRequest.of(original, maxFormBytes);
    request = keeping != null ? keeping : original;
    Admission admission = step.apply(this);
    request = keeping != null && keeping.holdsBody() ? keeping : original;
    return admission;
  }

  /** From now on notes a failed write, which may come before the request has left the filters. */
  void watchWrites() {
    if (writeFailure == null) {
      writeFailure = JettyRequests.writeFailureOf(request);
    }
  }

  /** The request goes on past the filters, and will be ended: if a write fails, in this way. */
  @SuppressWarnings("FutureReturnValueIgnored") // nothing follows the end
  void endIsWatched(Consumer<Throwable> onWriteFailure) {
    endIsWatched = true;
    watchWrites();
    Objects.requireNonNull(writeFailure).thenAccept(onWriteFailure);
  }

  void endBrokenOff(Throwable cause, HttpServletResponse broken) {
    brokeOff(cause, broken);
    end(broken.getStatus(), broken);
  }

  void brokeOff(@Nullable Throwable cause, HttpServletResponse broken) {
    brokeOff(cause, broken.isCommitted() ? broken.getStatus() : 0);
  }

  @Override
  public boolean entersHandler(Method method) {
    if (isPastTheFilters() && !endIsWatched) {
      // Nothing would end the request's reservation, so the call needs one of its own.
      return false;
    }
    if (method.equals(request.getAttribute(RESOURCE_METHOD))) {
      request.removeAttribute(RESOURCE_METHOD);
      watchWrites();
      return true;
    }
    Object handler = request.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE);
    if (handler == enteredHandler || !isHandledBy(handler, method)) {
      return false;
    }
    if (request.getDispatcherType() != DispatcherType.REQUEST) {
      // Reached by a forward, so another handler has already run.
      reservation().workStarted();
    }
    enteredHandler = handler;
    watchWrites();
    return true;
  }

  /** By attributes, which unlike the dispatcher type last through a further forward. */
  private boolean isPastTheFilters() {
    return request.getDispatcherType() != DispatcherType.REQUEST
        && (request.getAttribute(AsyncContext.ASYNC_REQUEST_URI) != null
            || request.getAttribute(RequestDispatcher.ERROR_REQUEST_URI) != null);
  }

  @Override
  protected void quotasChanged() {
    if (response != null) {
      writeQuotaHeaders(response::setHeader);
      ExposingResponse.expose(request, response, limiter.headers());
    }
  }

  @Override
  protected String method() {
    return request.getMethod();
  }

  @Override
  protected boolean hasQuery() {
    return request.getQueryString() != null;
  }

  @Override
  protected String findClient() {
    return ServletClients.of(request, limiter.clients(), this);
  }

  @Override
  public @Nullable String rawHeader(String name) {
    return ServletClients.rawHeader(request, name);
  }

  @Override
  public @Nullable String user() {
    Principal principal = request.getUserPrincipal();
    return principal == null ? null : principal.getName();
  }

  @Override
  public boolean hasRole(String role) {
    return request.isUserInRole(role);
  }

  @Override
  public @Nullable String header(String name) {
    return request.getHeader(name);
  }

  @Override
  public @Nullable String parameter(String name) {
    try {
      return request.getParameter(name);
    } catch (RuntimeException malformedOrTooLarge) {
      // The container throws again when the application asks, whose error handling then answers.
      return null;
    }
  }

  @Override
  public @Nullable String cookie(String name) {
    Cookie cookie = WebUtils.getCookie(request, name);
    return cookie == null ? null : cookie.getValue();
  }

  @Override
  protected @Nullable String handlersPathVariable(String name) {
    Object variables = request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE);
    return variables instanceof Map<?, ?> map && map.get(name) instanceof String value
        ? value
        : null;
  }

  @Override
  public @Nullable String resolve(Object resolver) {
    return ((KeyResolver) resolver).resolve(request);
  }

  @Override
  public HttpServletRequest request() {
    return request;
  }
}
