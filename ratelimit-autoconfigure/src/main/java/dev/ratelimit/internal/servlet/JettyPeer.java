package dev.ratelimit.internal.servlet;

import jakarta.servlet.http.HttpServletRequest;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.eclipse.jetty.server.Request;
import org.springframework.util.ReflectionUtils;

/**
 * Jetty's forwarded support reports the leftmost entry as the peer; its socket has the true one.
 */
final class JettyPeer {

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

  private JettyPeer() {}

  /** The socket's peer on Jetty, and {@code reported} on any other server. */
  static String of(HttpServletRequest request, String reported) {
    Method core = CORE_REQUEST.get(request.getClass()).orElse(null);
    if (core != null
        && ReflectionUtils.invokeMethod(core, request) instanceof Request jetty
        && jetty.getConnectionMetaData().getConnection().getEndPoint().getRemoteSocketAddress()
            instanceof InetSocketAddress socket) {
      return socket.getAddress().getHostAddress();
    }
    return reported;
  }
}
