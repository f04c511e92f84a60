package dev.ratelimit.internal.servlet;

import jakarta.servlet.http.HttpServletRequest;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.eclipse.jetty.server.Request;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** What only Jetty's own request can tell, under the servlet one. */
final class JettyRequests {

  /** The way from the servlet request, of whichever Jakarta EE version, to Jetty's own. */
  private static final ClassValue<Optional<Method>> CORE_REQUEST =
      new ClassValue<>() {
        @Override
        protected Optional<Method> computeValue(Class<?> type) {
          return Optional.ofNullable(
              type.getName().startsWith("org.eclipse.jetty.")
                  ? ReflectionUtils.findMethod(type, "getRequest")
                  : null);
        }
      };

  private JettyRequests() {}

  /**
   * The socket's peer on Jetty, whose forwarded support reports the leftmost entry in its place;
   * and {@code reported} on any other server.
   */
  static String peer(HttpServletRequest request, String reported) {
    Object core = coreOf(request);
    if (core != null
        && ((Request) core)
                .getConnectionMetaData()
                .getConnection()
                .getEndPoint()
                .getRemoteSocketAddress()
            instanceof InetSocketAddress socket) {
      return socket.getAddress().getHostAddress();
    }
    return reported;
  }

  /** Never completes on other servers, which end a request whose client has gone. */
  static CompletableFuture<Throwable> writeFailureOf(HttpServletRequest request) {
    var failure = new CompletableFuture<Throwable>();
    Object core = coreOf(ServletClients.unwrapped(request));
    if (core != null) {
      JettyWriteFailures.watch((Request) core, failure::complete);
    }
    return failure;
  }

  /** Typed as Object, so that this class loads without Jetty. */
  private static @Nullable Object coreOf(HttpServletRequest request) {
    Method getter = CORE_REQUEST.get(request.getClass()).orElse(null);
    return getter != null && ReflectionUtils.invokeMethod(getter, request) instanceof Request core
        ? core
        : null;
  }
}
