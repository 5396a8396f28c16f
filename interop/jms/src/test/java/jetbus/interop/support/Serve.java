package jetbus.interop.support;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Extra settings for {@code jetbus serve} in one test. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface Serve {
    /** Flags. */
    String[] value() default {};

    /** The text of a configuration file. */
    String config() default "";
}
