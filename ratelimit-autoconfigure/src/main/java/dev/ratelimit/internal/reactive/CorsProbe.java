package dev.ratelimit.internal.reactive;

import dev.ratelimit.internal.http.Refusals;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.HttpCookie;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.codec.multipart.Part;
import org.springframework.http.server.reactive.AbstractServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.web.cors.reactive.CorsUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebExchangeDecorator;
import org.springframework.web.server.WebFilterChain;
import org.springframework.web.server.WebSession;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Lets a browser's script read a refusal. CORS may be configured in WebFlux, the gateway, Security
 * or any filter, all of which a refused request never reaches. So the request goes on as a bare
 * preflight, for which WebFlux runs no handler, and the permission in the answer is copied.
 */
final class CorsProbe {
  private static final Log log = LogFactory.getLog(CorsProbe.class);

  private CorsProbe() {}

  static Mono<Void> copyPermission(ServerWebExchange exchange, WebFilterChain chain) {
    HttpHeaders real = exchange.getResponse().getHeaders();
    if (exchange.getRequest().getHeaders().getOrigin() == null
        || real.getAccessControlAllowOrigin() != null) {
      return Mono.empty();
    }
    var answer = new DiscardedResponse();
    return Mono.defer(
            () ->
                CorsUtils.isCorsRequest(exchange.getRequest())
                    ? chain.filter(new Preflight(exchange, answer))
                    : Mono.empty())
        // Filters may write their headers only now.
        .then(Mono.defer(answer::setComplete))
        .doOnError(e -> log.debug("A refusal goes out without CORS headers", e))
        .onErrorComplete()
        .then(Mono.fromRunnable(() -> copy(answer.getHeaders(), real)));
  }

  private static void copy(HttpHeaders answer, HttpHeaders real) {
    for (String name : Refusals.CORS_PERMISSION) {
      Headers.all(answer, name).stream()
          .filter(value -> !Headers.all(real, name).contains(value))
          .forEach(value -> real.add(name, value));
    }
  }

  /** Has no credentials, parameters or body, so nothing can be checked or done on its behalf. */
  private static final class Preflight extends ServerWebExchangeDecorator {
    private final ServerHttpRequest request;
    private final ServerHttpResponse response;
    private final Map<String, Object> attributes;

    Preflight(ServerWebExchange refused, ServerHttpResponse response) {
      super(refused);
      request = new BareRequest(refused.getRequest());
      this.response = response;
      attributes = new ConcurrentHashMap<>(refused.getAttributes());
      attributes.values().removeIf(LimitedExchange.class::isInstance);
    }

    @Override
    public ServerHttpRequest getRequest() {
      return request;
    }

    @Override
    public ServerHttpResponse getResponse() {
      return response;
    }

    @Override
    public Map<String, Object> getAttributes() {
      return attributes;
    }

    @Override
    public Mono<WebSession> getSession() {
      return Mono.empty();
    }

    @Override
    public Mono<MultiValueMap<String, String>> getFormData() {
      return Mono.just(new LinkedMultiValueMap<>());
    }

    @Override
    public Mono<MultiValueMap<String, Part>> getMultipartData() {
      return Mono.just(new LinkedMultiValueMap<>());
    }
  }

  private static final class BareRequest extends ServerHttpRequestDecorator {
    private final HttpHeaders headers = new HttpHeaders();

    BareRequest(ServerHttpRequest refused) {
      super(refused);
      for (String name : List.of(HttpHeaders.ORIGIN, HttpHeaders.HOST)) {
        Headers.all(refused.getHeaders(), name).forEach(value -> headers.add(name, value));
      }
      headers.setAccessControlRequestMethod(refused.getMethod());
    }

    @Override
    public HttpMethod getMethod() {
      return HttpMethod.OPTIONS;
    }

    @Override
    public HttpHeaders getHeaders() {
      return headers;
    }

    @Override
    public URI getURI() {
      return URI.create(super.getURI().toString().split("\\?", 2)[0]);
    }

    @Override
    public MultiValueMap<String, String> getQueryParams() {
      return new LinkedMultiValueMap<>();
    }

    @Override
    public MultiValueMap<String, HttpCookie> getCookies() {
      return new LinkedMultiValueMap<>();
    }

    @Override
    public Flux<DataBuffer> getBody() {
      return Flux.empty();
    }
  }

  /** Keeps its headers for inspection, and sends nothing. */
  private static final class DiscardedResponse extends AbstractServerHttpResponse {
    DiscardedResponse() {
      super(DefaultDataBufferFactory.sharedInstance);
    }

    @Override
    @SuppressWarnings("TypeParameterUnusedInFormals") // Spring's signature
    public <T> T getNativeResponse() {
      throw new IllegalStateException("This response is not sent");
    }

    @Override
    protected Mono<Void> writeWithInternal(Publisher<? extends DataBuffer> body) {
      // A method reference would name a class that Spring 6 lacks.
      return Flux.from(body).doOnNext(buffer -> DataBufferUtils.release(buffer)).then();
    }

    @Override
    protected Mono<Void> writeAndFlushWithInternal(
        Publisher<? extends Publisher<? extends DataBuffer>> body) {
      return Flux.from(body).concatMap(this::writeWithInternal).then();
    }

    @Override
    protected void applyStatusCode() {}

    @Override
    protected void applyHeaders() {}

    @Override
    protected void applyCookies() {}
  }
}
