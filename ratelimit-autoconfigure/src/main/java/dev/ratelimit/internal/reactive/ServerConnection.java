package dev.ratelimit.internal.reactive;

import io.netty.channel.Channel;
import io.netty.util.AttributeKey;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.ClassUtils;
import reactor.core.scheduler.Schedulers;
import reactor.netty.Connection;

/** What only the server's own request tells: the socket's peer, and the thread that serves it. */
final class ServerConnection {
  private static final boolean HAS_NETTY = ClassUtils.isPresent("reactor.netty.Connection", null);
  private static final Executor ANY_THREAD = task -> Schedulers.parallel().schedule(task);

  private ServerConnection() {}

  /** A peer without an IP address, as on a Unix socket or in a mock, is on this machine. */
  static String peerOf(ServerHttpRequest request) {
    Object own = nativeRequest(request);
    SocketAddress peer =
        HAS_NETTY && Netty.serves(own) ? Netty.peerOf(own) : request.getRemoteAddress();
    if (!(peer instanceof InetSocketAddress socket)) {
      return "127.0.0.1";
    }
    return socket.isUnresolved() ? socket.getHostString() : socket.getAddress().getHostAddress();
  }

  static Executor eventLoopOf(ServerHttpRequest request) {
    Object own = nativeRequest(request);
    return HAS_NETTY && Netty.serves(own) ? Netty.eventLoopOf(own) : ANY_THREAD;
  }

  private static Object nativeRequest(ServerHttpRequest request) {
    try {
      return ServerHttpRequestDecorator.getNativeRequest(request);
    } catch (IllegalArgumentException | IllegalStateException mock) {
      return request;
    }
  }

  /** Loaded only where Reactor Netty is. */
  private static final class Netty {
    /** Where Reactor Netty keeps the client that a load balancer named by the PROXY protocol. */
    private static final AttributeKey<SocketAddress> PROXIED =
        AttributeKey.valueOf("remoteAddressFromProxyProtocol");

    static boolean serves(Object request) {
      return request instanceof Connection;
    }

    /** Not the request's remote address, which Netty's forwarded support lets a caller write. */
    static @Nullable SocketAddress peerOf(Object request) {
      Channel channel = ((Connection) request).channel();
      // An HTTP/2 stream's parent is its connection.
      for (Channel each = channel; each != null; each = each.parent()) {
        SocketAddress proxied = each.hasAttr(PROXIED) ? each.attr(PROXIED).get() : null;
        if (proxied != null) {
          return proxied;
        }
      }
      return channel.remoteAddress();
    }

    static Executor eventLoopOf(Object request) {
      return ((Connection) request).channel().eventLoop();
    }
  }
}
