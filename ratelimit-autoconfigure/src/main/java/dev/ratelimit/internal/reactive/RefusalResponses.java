package dev.ratelimit.internal.reactive;

import dev.ratelimit.ReactiveRefusalWriter;
import dev.ratelimit.Refusal;
import dev.ratelimit.internal.http.Body;
import dev.ratelimit.internal.http.HttpLimiter;
import dev.ratelimit.internal.http.Refusals;
import java.util.function.Supplier;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Answers a refused request, alike for the filter and the annotation. */
public final class RefusalResponses implements SmartInitializingSingleton {
  private final HttpLimiter limiter;
  private final Supplier<ReactiveRefusalWriter> writer;

  public RefusalResponses(HttpLimiter limiter, Supplier<ReactiveRefusalWriter> writer) {
    this.limiter = limiter;
    this.writer = writer;
  }

  /** Looks the bean up now, and not on an event loop. Two of them stop start-up. */
  @Override
  @SuppressWarnings("ReturnValueIgnored") // the supplier keeps it
  public void afterSingletonsInstantiated() {
    writer.get();
  }

  Mono<Void> send(LimitedExchange limited, Refusal refusal) {
    startOver(limited, refusal);
    return writeBody(limited.exchange(), refusal);
  }

  /** Sets the status and the headers, over whatever a filter or a handler has set. */
  void startOver(LimitedExchange limited, Refusal refusal) {
    ServerHttpResponse response = limited.exchange().getResponse();
    HttpHeaders headers = response.getHeaders();
    Headers.removeIf(
        headers, name -> Refusals.drops(name) || limiter.headers().isQuotaHeader(name));
    response.setRawStatusCode(Refusals.status(refusal));
    limiter.writeHeaders(refusal, limited, headers::set);
    limited.exposeHeaders();
  }

  Mono<Void> writeBody(ServerWebExchange exchange, Refusal refusal) {
    return writer.get().write(exchange, refusal);
  }

  static Mono<Void> write(Body body, ServerHttpResponse response) {
    byte[] bytes = body.bytes();
    response.getHeaders().set(HttpHeaders.CONTENT_TYPE, body.contentType());
    response.getHeaders().setContentLength(bytes.length);
    return response.writeWith(Mono.fromSupplier(() -> response.bufferFactory().wrap(bytes)));
  }
}
