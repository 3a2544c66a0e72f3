#include "plugin/babeltrace2/retime/field_copy.h"

#include "plugin/babeltrace2/event_writer.h"

/* The recursion is no deeper than the source's own was. NOLINTBEGIN(misc-no-recursion) */

static bool has_type(const bt_field_class *class, bt_field_class_type type)
{
	return bt_field_class_type_is(bt_field_class_get_type(class), type);
}

/*
 * Version 1 of the message protocol, in which CTF 2 is read, links a field to its length or
 * selector in another way. Such links are dropped, and sink.ctf.fs writes lengths of its own.
 */
#if BUILD_MIP_VERSION > 0
#define HAS_PATHS(class) (bt_field_class_get_graph_mip_version(class) == 0)
#define IS_BLOB(class) has_type(class, BT_FIELD_CLASS_TYPE_BLOB)
#define CREATE(context, in_version_0, in_version_1)                                    \
	(bt_trace_class_get_graph_mip_version((context)->target) == 0 ? (in_version_0) \
								      : (in_version_1))
#else
#define HAS_PATHS(class) true
#define IS_BLOB(class) false
#define CREATE(context, in_version_0, in_version_1) (in_version_0)
#endif

static const bt_field_class *root_of(const struct copy_context *context, const bt_field_path *path)
{
	switch (bt_field_path_get_root_scope(path)) {
	case BT_FIELD_PATH_SCOPE_PACKET_CONTEXT:
		return bt_stream_class_borrow_packet_context_field_class_const(
			context->stream_class);
	case BT_FIELD_PATH_SCOPE_EVENT_COMMON_CONTEXT:
		return bt_stream_class_borrow_event_common_context_field_class_const(
			context->stream_class);
	case BT_FIELD_PATH_SCOPE_EVENT_SPECIFIC_CONTEXT:
		return bt_event_class_borrow_specific_context_field_class_const(
			context->event_class);
	default:
		return bt_event_class_borrow_payload_field_class_const(context->event_class);
	}
}

static const bt_field_class *child_of(const bt_field_class *class, uint64_t index)
{
	if (has_type(class, BT_FIELD_CLASS_TYPE_VARIANT))
		return bt_field_class_variant_option_borrow_field_class_const(
			bt_field_class_variant_borrow_option_by_index_const(class, index));
	return bt_field_class_structure_member_borrow_field_class_const(
		bt_field_class_structure_borrow_member_by_index_const(class, index));
}

/*
 * The copy of the length or selector class that a path leads to. It exists, since such a field
 * precedes its use. NULL for a path into an array, on which sink.ctf.fs aborts; given NULL, it
 * writes a length or selector of its own.
 */
static bt_field_class *copy_of_path(const struct copy_context *context, const bt_field_path *path)
{
	const bt_field_class *class = root_of(context, path);
	for (uint64_t i = 0; i < bt_field_path_get_item_count(path); i++) {
		const bt_field_path_item *item = bt_field_path_borrow_item_by_index_const(path, i);
		if (bt_field_path_item_get_type(item) != BT_FIELD_PATH_ITEM_TYPE_INDEX)
			return NULL;
		class = child_of(class, bt_field_path_item_index_get_index(item));
	}
	return g_hash_table_lookup(context->copies, class);
}

static void add_mapping(bt_field_class *target, const bt_field_class *class, uint64_t index)
{
	if (has_type(class, BT_FIELD_CLASS_TYPE_SIGNED_ENUMERATION)) {
		const bt_field_class_enumeration_signed_mapping *mapping =
			bt_field_class_enumeration_signed_borrow_mapping_by_index_const(class,
											index);
		require(!bt_field_class_enumeration_signed_add_mapping(
			target,
			bt_field_class_enumeration_mapping_get_label(
				bt_field_class_enumeration_signed_mapping_as_mapping_const(
					mapping)),
			bt_field_class_enumeration_signed_mapping_borrow_ranges_const(mapping)));
		return;
	}
	const bt_field_class_enumeration_unsigned_mapping *mapping =
		bt_field_class_enumeration_unsigned_borrow_mapping_by_index_const(class, index);
	require(!bt_field_class_enumeration_unsigned_add_mapping(
		target,
		bt_field_class_enumeration_mapping_get_label(
			bt_field_class_enumeration_unsigned_mapping_as_mapping_const(mapping)),
		bt_field_class_enumeration_unsigned_mapping_borrow_ranges_const(mapping)));
}

static bt_field_class *copy_integer(bt_trace_class *trace_class, const bt_field_class *class)
{
	bool has_sign = has_type(class, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER);
	bt_field_class *target;
	if (has_type(class, BT_FIELD_CLASS_TYPE_ENUMERATION)) {
		target = allocated(
			has_sign ? bt_field_class_enumeration_signed_create(trace_class)
				 : bt_field_class_enumeration_unsigned_create(trace_class));
		for (uint64_t i = 0; i < bt_field_class_enumeration_get_mapping_count(class); i++)
			add_mapping(target, class, i);
	} else {
		target = allocated(has_sign ? bt_field_class_integer_signed_create(trace_class)
					    : bt_field_class_integer_unsigned_create(trace_class));
	}
	bt_field_class_integer_set_field_value_range(
		target, bt_field_class_integer_get_field_value_range(class));
	bt_field_class_integer_set_preferred_display_base(
		target, bt_field_class_integer_get_preferred_display_base(class));
	return target;
}

static bt_field_class *copy_structure(const struct copy_context *context,
				      const bt_field_class *class)
{
	bt_field_class *target = allocated(bt_field_class_structure_create(context->target));
	for (uint64_t i = 0; i < bt_field_class_structure_get_member_count(class); i++) {
		const bt_field_class_structure_member *member =
			bt_field_class_structure_borrow_member_by_index_const(class, i);
		g_autoptr(bt_field_class) content = field_class_copy(
			context, bt_field_class_structure_member_borrow_field_class_const(member));
		require(!bt_field_class_structure_append_member(
			target, bt_field_class_structure_member_get_name(member), content));
	}
	return target;
}

static bt_field_class *new_dynamic_array(const struct copy_context *context,
					 bt_field_class *element, bt_field_class *length)
{
	return CREATE(context,
		      bt_field_class_array_dynamic_create(context->target, element, length),
		      bt_field_class_array_dynamic_without_length_field_location_create(
			      context->target, element));
}

/* CTF 1.8 has no type for a run of bytes, so it becomes an array. */
static bt_field_class *copy_blob(const struct copy_context *context)
{
	g_autoptr(bt_field_class) byte =
		allocated(bt_field_class_integer_unsigned_create(context->target));
	bt_field_class_integer_set_field_value_range(byte, 8);
	return new_dynamic_array(context, byte, NULL);
}

static bt_field_class *copy_array(const struct copy_context *context, const bt_field_class *class)
{
	g_autoptr(bt_field_class) element = field_class_copy(
		context, bt_field_class_array_borrow_element_field_class_const(class));
	if (has_type(class, BT_FIELD_CLASS_TYPE_STATIC_ARRAY))
		return bt_field_class_array_static_create(
			context->target, element, bt_field_class_array_static_get_length(class));
	bt_field_class *length = NULL;
	if (HAS_PATHS(class) &&
	    has_type(class, BT_FIELD_CLASS_TYPE_DYNAMIC_ARRAY_WITH_LENGTH_FIELD))
		length = copy_of_path(
			context,
			bt_field_class_array_dynamic_with_length_field_borrow_length_field_path_const(
				class));
	return new_dynamic_array(context, element, length);
}

/*
 * Babeltrace 2.1 writes an option without a selector wrongly, and crashes on such a variant.
 * So an option becomes an array of at most one element, and the variant a structure of those.
 */
static bool needs_selectors(void)
{
	return bt_get_maximal_mip_version() > 0;
}

/* The selector is dropped: CTF 1.8 has no option type, so sink.ctf.fs writes one of its own. */
static bt_field_class *new_option(const struct copy_context *context, const bt_field_class *of)
{
	g_autoptr(bt_field_class) content = field_class_copy(context, of);
	if (needs_selectors())
		return new_dynamic_array(context, content, NULL);
	return bt_field_class_option_without_selector_create(context->target, content);
}

static void add_choice(const struct copy_context *context, bt_field_class *target,
		       const bt_field_class *class, uint64_t index)
{
	const bt_field_class_variant_option *option =
		bt_field_class_variant_borrow_option_by_index_const(class, index);
	g_autofree char *number = g_strdup_printf("option_%" G_GUINT64_FORMAT, index);
	const char *name = bt_field_class_variant_option_get_name(option) ?: number;
	const bt_field_class *original =
		bt_field_class_variant_option_borrow_field_class_const(option);
	bool is_structure = has_type(target, BT_FIELD_CLASS_TYPE_STRUCTURE);
	g_autoptr(bt_field_class) content =
		is_structure ? new_option(context, original) : field_class_copy(context, original);
	if (is_structure)
		require(!bt_field_class_structure_append_member(target, name, content));
	else if (has_type(target, BT_FIELD_CLASS_TYPE_VARIANT_WITH_SIGNED_INTEGER_SELECTOR_FIELD))
		require(!bt_field_class_variant_with_selector_field_integer_signed_append_option(
			target, name, content,
			bt_field_class_variant_with_selector_field_integer_signed_option_borrow_ranges_const(
				bt_field_class_variant_with_selector_field_integer_signed_borrow_option_by_index_const(
					class, index))));
	else if (has_type(target, BT_FIELD_CLASS_TYPE_VARIANT_WITH_UNSIGNED_INTEGER_SELECTOR_FIELD))
		require(!bt_field_class_variant_with_selector_field_integer_unsigned_append_option(
			target, name, content,
			bt_field_class_variant_with_selector_field_integer_unsigned_option_borrow_ranges_const(
				bt_field_class_variant_with_selector_field_integer_unsigned_borrow_option_by_index_const(
					class, index))));
	else
		require(!bt_field_class_variant_without_selector_append_option(target, name,
									       content));
}

static bt_field_class *copy_variant(const struct copy_context *context, const bt_field_class *class)
{
	bt_field_class *selector = NULL;
	if (HAS_PATHS(class) && has_type(class, BT_FIELD_CLASS_TYPE_VARIANT_WITH_SELECTOR_FIELD))
		selector = copy_of_path(
			context,
			bt_field_class_variant_with_selector_field_borrow_selector_field_path_const(
				class));
	bool as_structure = !selector && needs_selectors();
	bt_field_class *target =
		allocated(as_structure ? bt_field_class_structure_create(context->target)
				       : bt_field_class_variant_create(context->target, selector));
	for (uint64_t i = 0; i < bt_field_class_variant_get_option_count(class); i++)
		add_choice(context, target, class, i);
	return target;
}

static bt_field_class *copy_class(const struct copy_context *context, const bt_field_class *class)
{
	if (has_type(class, BT_FIELD_CLASS_TYPE_INTEGER))
		return copy_integer(context->target, class);
	if (has_type(class, BT_FIELD_CLASS_TYPE_STRUCTURE))
		return copy_structure(context, class);
	if (has_type(class, BT_FIELD_CLASS_TYPE_ARRAY))
		return copy_array(context, class);
	if (IS_BLOB(class))
		return copy_blob(context);
	if (has_type(class, BT_FIELD_CLASS_TYPE_OPTION))
		return new_option(context, bt_field_class_option_borrow_field_class_const(class));
	if (has_type(class, BT_FIELD_CLASS_TYPE_VARIANT))
		return copy_variant(context, class);
	if (has_type(class, BT_FIELD_CLASS_TYPE_BOOL))
		return bt_field_class_bool_create(context->target);
	if (has_type(class, BT_FIELD_CLASS_TYPE_BIT_ARRAY))
		return bt_field_class_bit_array_create(context->target,
						       bt_field_class_bit_array_get_length(class));
	if (has_type(class, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL))
		return bt_field_class_real_single_precision_create(context->target);
	if (has_type(class, BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL))
		return bt_field_class_real_double_precision_create(context->target);
	return bt_field_class_string_create(context->target);
}

bt_field_class *field_class_copy(const struct copy_context *context, const bt_field_class *class)
{
	bt_field_class *target = allocated(copy_class(context, class));
	if (has_type(class, BT_FIELD_CLASS_TYPE_INTEGER))
		g_hash_table_insert(context->copies, (void *)class, target);
	return target;
}

/* `content` may be NULL. */
static void set_option(bt_field *target, const bt_field *content)
{
	bool is_array = has_type(bt_field_borrow_class_const(target), BT_FIELD_CLASS_TYPE_ARRAY);
	if (is_array)
		require(!bt_field_array_dynamic_set_length(target, content != NULL));
	else
		bt_field_option_set_has_field(target, content != NULL);
	if (content)
		field_copy(is_array ? bt_field_array_borrow_element_field_by_index(target, 0)
				    : bt_field_option_borrow_field(target),
			   content);
}

static void copy_choice(bt_field *target, const bt_field *source)
{
	uint64_t chosen = bt_field_variant_get_selected_option_index(source);
	const bt_field *content = bt_field_variant_borrow_selected_option_field_const(source);
	const bt_field_class *class = bt_field_borrow_class_const(target);
	if (has_type(class, BT_FIELD_CLASS_TYPE_VARIANT)) {
		require(!bt_field_variant_select_option_by_index(target, chosen));
		field_copy(bt_field_variant_borrow_selected_option_field(target), content);
		return;
	}
	for (uint64_t i = 0; i < bt_field_class_structure_get_member_count(class); i++)
		set_option(bt_field_structure_borrow_member_field_by_index(target, i),
			   i == chosen ? content : NULL);
}

static void copy_container(bt_field *target, const bt_field *source, const bt_field_class *class)
{
	if (has_type(class, BT_FIELD_CLASS_TYPE_STRUCTURE)) {
		for (uint64_t i = 0; i < bt_field_class_structure_get_member_count(class); i++)
			field_copy(
				bt_field_structure_borrow_member_field_by_index(target, i),
				bt_field_structure_borrow_member_field_by_index_const(source, i));
	} else if (has_type(class, BT_FIELD_CLASS_TYPE_ARRAY)) {
		uint64_t length = bt_field_array_get_length(source);
		if (has_type(class, BT_FIELD_CLASS_TYPE_DYNAMIC_ARRAY))
			require(!bt_field_array_dynamic_set_length(target, length));
		for (uint64_t i = 0; i < length; i++)
			field_copy(bt_field_array_borrow_element_field_by_index(target, i),
				   bt_field_array_borrow_element_field_by_index_const(source, i));
#if BUILD_MIP_VERSION > 0
	} else if (IS_BLOB(class)) {
		require(!bt_field_array_dynamic_set_length(target,
							   bt_field_blob_get_length(source)));
		for (uint64_t i = 0; i < bt_field_blob_get_length(source); i++)
			bt_field_integer_unsigned_set_value(
				bt_field_array_borrow_element_field_by_index(target, i),
				bt_field_blob_get_data_const(source)[i]);
#endif
	} else if (has_type(class, BT_FIELD_CLASS_TYPE_OPTION)) {
		set_option(target, bt_field_option_borrow_field_const(source));
	} else {
		copy_choice(target, source);
	}
}

void field_copy(bt_field *target, const bt_field *source)
{
	if (!source)
		return;
	const bt_field_class *class = bt_field_borrow_class_const(source);
	if (has_type(class, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
		bt_field_integer_unsigned_set_value(target,
						    bt_field_integer_unsigned_get_value(source));
	else if (has_type(class, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		bt_field_integer_signed_set_value(target,
						  bt_field_integer_signed_get_value(source));
	else if (has_type(class, BT_FIELD_CLASS_TYPE_STRING))
		/* Babeltrace 2.0 gives an empty string the text of an earlier event. */
		require(!bt_field_string_set_value(target,
						   bt_field_string_get_length(source) > 0
							   ? bt_field_string_get_value(source)
							   : ""));
	else if (has_type(class, BT_FIELD_CLASS_TYPE_BOOL))
		bt_field_bool_set_value(target, bt_field_bool_get_value(source));
	else if (has_type(class, BT_FIELD_CLASS_TYPE_BIT_ARRAY))
		bt_field_bit_array_set_value_as_integer(
			target, bt_field_bit_array_get_value_as_integer(source));
	else if (has_type(class, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL))
		bt_field_real_single_precision_set_value(
			target, bt_field_real_single_precision_get_value(source));
	else if (has_type(class, BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL))
		bt_field_real_double_precision_set_value(
			target, bt_field_real_double_precision_get_value(source));
	else
		copy_container(target, source, class);
}

/* NOLINTEND(misc-no-recursion) */
