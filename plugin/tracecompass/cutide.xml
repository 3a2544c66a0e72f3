<?xml version="1.0" encoding="UTF-8"?>
<!--
cutide's analyses for Trace Compass 10 or later. They read the events of a trace that
`cutide timeline` wrote.

Trace Compass keeps what an analysis built for as long as its `version` stays the same, so raise
that with every change.
-->
<tmfxml xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
	xsi:noNamespaceSchemaLocation="xmlDefinition.xsd">

	<!--
	Rows/GROUP/ROW/State       the kind of the innermost slice on the row
	Rows/GROUP/ROW/CallStack   the names of all that are open on it
	Activity/DEVICE            the part of the breakdown that the device is in
	Transfers/ROW/...          the copies of one device in one direction
	-->
	<stateProvider id="cutide.timeline" version="2">
		<head>
			<traceType id="org.eclipse.linuxtools.tmf.ui.type.ctf"/>
			<label value="cutide: timeline"/>
		</head>
		<location id="row">
			<stateAttribute type="constant" value="Rows"/>
			<stateAttribute type="eventField" value="group"/>
			<stateAttribute type="eventField" value="row"/>
		</location>

		<eventHandler eventName="cutide_timeline:begin">
			<stateChange>
				<stateAttribute type="location" value="row"/>
				<stateAttribute type="constant" value="State"/>
				<stateValue type="eventField" value="kind" forcedType="string"/>
			</stateChange>
			<stateChange>
				<stateAttribute type="location" value="row"/>
				<stateAttribute type="constant" value="CallStack"/>
				<stateValue type="eventField" value="name" stack="push"/>
			</stateChange>
		</eventHandler>

		<eventHandler eventName="cutide_timeline:end">
			<stateChange>
				<if>
					<condition><field name="resumes"/><stateValue type="string" value="none"/></condition>
				</if>
				<then>
					<stateAttribute type="location" value="row"/>
					<stateAttribute type="constant" value="State"/>
					<stateValue type="null"/>
				</then>
				<else>
					<stateAttribute type="location" value="row"/>
					<stateAttribute type="constant" value="State"/>
					<stateValue type="eventField" value="resumes" forcedType="string"/>
				</else>
			</stateChange>
			<stateChange>
				<stateAttribute type="location" value="row"/>
				<stateAttribute type="constant" value="CallStack"/>
				<stateValue type="null" stack="pop"/>
			</stateChange>
		</eventHandler>

		<eventHandler eventName="cutide_timeline:activity">
			<stateChange>
				<stateAttribute type="constant" value="Activity"/>
				<stateAttribute type="eventField" value="group"/>
				<stateValue type="eventField" value="state" forcedType="string"/>
			</stateChange>
		</eventHandler>

		<eventHandler eventName="cutide_timeline:transfer">
			<stateChange>
				<stateAttribute type="constant" value="Transfers"/>
				<stateAttribute type="eventField" value="row"/>
				<stateAttribute type="constant" value="bytes_per_s"/>
				<stateValue type="eventField" value="bytes_per_s"/>
			</stateChange>
			<stateChange>
				<stateAttribute type="constant" value="Transfers"/>
				<stateAttribute type="eventField" value="row"/>
				<stateAttribute type="constant" value="total_bytes"/>
				<stateValue type="eventField" value="total_bytes"/>
			</stateChange>
		</eventHandler>
	</stateProvider>

	<timeGraphView id="cutide.rows">
		<head>
			<analysis id="cutide.timeline"/>
			<label value="Streams and threads"/>
		</head>
		<definedValue name="kernel" value="kernel" color="#009E73"/>
		<definedValue name="communication" value="communication" color="#CC79A7"/>
		<definedValue name="h2d" value="h2d" color="#0072B2"/>
		<definedValue name="d2h" value="d2h" color="#E69F00"/>
		<definedValue name="d2d" value="d2d" color="#56B4E9"/>
		<definedValue name="h2h" value="h2h" color="#44AA99"/>
		<definedValue name="p2p" value="p2p" color="#332288"/>
		<definedValue name="copy" value="copy" color="#88CCEE"/>
		<definedValue name="memset" value="memset" color="#999933"/>
		<definedValue name="migration" value="migration" color="#AA4499"/>
		<definedValue name="fault" value="fault" color="#882255"/>
		<definedValue name="call" value="call" color="#777777"/>
		<definedValue name="blocking_call" value="blocking_call" color="#D55E00"/>
		<definedValue name="range" value="range" color="#CCCCCC"/>
		<definedValue name="cpu_work" value="cpu_work" color="#117733"/>
		<definedValue name="wait" value="wait" color="#F4A582"/>
		<definedValue name="overhead" value="overhead" color="#000000"/>
		<entry path="Rows/*">
			<entry path="*">
				<display type="constant" value="State"/>
			</entry>
		</entry>
	</timeGraphView>

	<timeGraphView id="cutide.activity">
		<head>
			<analysis id="cutide.timeline"/>
			<label value="Device activity"/>
		</head>
		<definedValue name="compute_only" value="compute_only" color="#009E73"/>
		<definedValue name="copy_only" value="copy_only" color="#0072B2"/>
		<definedValue name="both" value="both" color="#F0E442"/>
		<definedValue name="comm_only" value="comm_only" color="#CC79A7"/>
		<definedValue name="other" value="other" color="#999933"/>
		<definedValue name="not_traced" value="not_traced" color="#D9D2C5"/>
		<definedValue name="unaccounted" value="unaccounted" color="#C2A5CF"/>
		<definedValue name="idle" value="idle" color="#EEEEEE"/>
		<entry path="Activity/*">
			<display type="self"/>
		</entry>
	</timeGraphView>

	<xyView id="cutide.bandwidth">
		<head>
			<analysis id="cutide.timeline"/>
			<label value="Bandwidth (bytes per second)"/>
		</head>
		<entry path="Transfers/*">
			<display type="constant" value="bytes_per_s"/>
		</entry>
	</xyView>

	<!-- A chart takes samples, so only this one keeps short copies when zoomed out. -->
	<xyView id="cutide.moved">
		<head>
			<analysis id="cutide.timeline"/>
			<label value="Bytes moved"/>
		</head>
		<entry path="Transfers/*" displayType="delta">
			<display type="constant" value="total_bytes"/>
		</entry>
	</xyView>

	<callstack id="cutide.names">
		<callstackGroup name="Rows">
			<level path="Rows/*"/>
			<level path="*"/>
		</callstackGroup>
		<analysis id="cutide.timeline"/>
	</callstack>

	<!-- Each pattern gives a table, statistics by name, a scatter chart and a density chart. -->
	<pattern id="cutide.kernels" version="1">
		<head>
			<traceType id="org.eclipse.linuxtools.tmf.ui.type.ctf"/>
			<label value="cutide: kernels"/>
			<viewLabelPrefix value="Kernel"/>
		</head>
		<patternHandler>
			<test id="wanted">
				<if>
					<or>
						<condition><field name="kind"/><stateValue type="string" value="kernel"/></condition>
						<condition><field name="kind"/><stateValue type="string" value="communication"/></condition>
					</or>
				</if>
			</test>
			<action id="measure">
				<segment>
					<segType><segName><stateValue type="eventField" value="name"/></segName></segType>
					<segTime>
						<begin type="eventField" value="timestamp"/>
						<duration type="eventField" value="duration_ns"/>
					</segTime>
					<segContent>
						<segField name="group" type="string"><stateValue type="eventField" value="group"/></segField>
						<segField name="row" type="string"><stateValue type="eventField" value="row"/></segField>
					</segContent>
				</segment>
			</action>
			<fsm id="each" multiple="false">
				<state id="ready">
					<transition event="cutide_timeline:begin" cond="wanted" target="ready" action="measure"/>
				</state>
			</fsm>
		</patternHandler>
	</pattern>

	<pattern id="cutide.copies" version="1">
		<head>
			<traceType id="org.eclipse.linuxtools.tmf.ui.type.ctf"/>
			<label value="cutide: copies"/>
			<viewLabelPrefix value="Copy"/>
		</head>
		<patternHandler>
			<test id="wanted">
				<if>
					<or>
						<condition><field name="kind"/><stateValue type="string" value="h2d"/></condition>
						<condition><field name="kind"/><stateValue type="string" value="d2h"/></condition>
						<condition><field name="kind"/><stateValue type="string" value="d2d"/></condition>
						<condition><field name="kind"/><stateValue type="string" value="h2h"/></condition>
						<condition><field name="kind"/><stateValue type="string" value="p2p"/></condition>
						<condition><field name="kind"/><stateValue type="string" value="copy"/></condition>
					</or>
				</if>
			</test>
			<action id="measure">
				<segment>
					<segType><segName><stateValue type="eventField" value="name"/></segName></segType>
					<segTime>
						<begin type="eventField" value="timestamp"/>
						<duration type="eventField" value="duration_ns"/>
					</segTime>
					<segContent>
						<segField name="group" type="string"><stateValue type="eventField" value="group"/></segField>
						<segField name="row" type="string"><stateValue type="eventField" value="row"/></segField>
						<segField name="bytes" type="long"><stateValue type="eventField" value="bytes"/></segField>
					</segContent>
				</segment>
			</action>
			<fsm id="each" multiple="false">
				<state id="ready">
					<transition event="cutide_timeline:begin" cond="wanted" target="ready" action="measure"/>
				</state>
			</fsm>
		</patternHandler>
	</pattern>

	<pattern id="cutide.calls" version="1">
		<head>
			<traceType id="org.eclipse.linuxtools.tmf.ui.type.ctf"/>
			<label value="cutide: CUDA calls"/>
			<viewLabelPrefix value="Call"/>
		</head>
		<patternHandler>
			<test id="wanted">
				<if>
					<or>
						<condition><field name="kind"/><stateValue type="string" value="call"/></condition>
						<condition><field name="kind"/><stateValue type="string" value="blocking_call"/></condition>
					</or>
				</if>
			</test>
			<action id="measure">
				<segment>
					<segType><segName><stateValue type="eventField" value="name"/></segName></segType>
					<segTime>
						<begin type="eventField" value="timestamp"/>
						<duration type="eventField" value="duration_ns"/>
					</segTime>
					<segContent>
						<segField name="group" type="string"><stateValue type="eventField" value="group"/></segField>
						<segField name="row" type="string"><stateValue type="eventField" value="row"/></segField>
					</segContent>
				</segment>
			</action>
			<fsm id="each" multiple="false">
				<state id="ready">
					<transition event="cutide_timeline:begin" cond="wanted" target="ready" action="measure"/>
				</state>
			</fsm>
		</patternHandler>
	</pattern>

	<pattern id="cutide.queue" version="1">
		<head>
			<traceType id="org.eclipse.linuxtools.tmf.ui.type.ctf"/>
			<label value="cutide: from call to GPU start"/>
			<viewLabelPrefix value="Queue"/>
		</head>
		<patternHandler>
			<test id="wanted">
				<if>
					<condition operator="ne"><field name="issued_ns"/><stateValue type="long" value="0"/></condition>
				</if>
			</test>
			<action id="measure">
				<segment>
					<segType><segName><stateValue type="eventField" value="name"/></segName></segType>
					<segTime>
						<begin type="eventField" value="issued_ns"/>
						<end type="eventField" value="timestamp"/>
					</segTime>
					<segContent>
						<segField name="group" type="string"><stateValue type="eventField" value="group"/></segField>
						<segField name="row" type="string"><stateValue type="eventField" value="row"/></segField>
					</segContent>
				</segment>
			</action>
			<fsm id="each" multiple="false">
				<state id="ready">
					<transition event="cutide_timeline:begin" cond="wanted" target="ready" action="measure"/>
				</state>
			</fsm>
		</patternHandler>
	</pattern>
</tmfxml>
