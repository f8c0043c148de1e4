package upspout.bench;

import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;

/** The worker's one Spring context, booted by the first task that asks it for a bean. */
@SpringBootApplication
public class Services {
    /** The service that the filter calls for each record. */
    public interface FilterService {
        boolean allows(long id);
    }

    private static ApplicationContext context;

    static synchronized <T> T bean(Class<T> type) {
        if (context == null) {
            System.setProperty("org.springframework.boot.logging.LoggingSystem", "none");
            context = new SpringApplicationBuilder(Services.class)
                .web(WebApplicationType.NONE).bannerMode(Banner.Mode.OFF).run();
        }
        return context.getBean(type);
    }

    @Bean
    FilterService filterService() {
        return id -> id % 2 == 0;
    }

    @Bean
    Probe probe() {
        return new Probe();
    }
}
